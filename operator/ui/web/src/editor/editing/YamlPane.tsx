import { setDiagnostics } from "@codemirror/lint";
import { Annotation } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { useSession } from "../../shell/project";
import { dressedLike, plain, rangeOf } from "../yaml/text";
import type { Path } from "../yaml/value";
import { extensions, spotlight } from "./codemirror";
import type { Draft } from "./useDraft";

const fromOutside = Annotation.define<true>();

interface Props {
  draft: Draft;
  /** The part that is selected elsewhere. */
  shown?: Path;
  /** Each new one moves the cursor there. */
  jump?: { to: number };
}

export function YamlPane({ draft, shown, jump }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const text = plain(draft.text);
  const typed = useEffectEvent((to: string) => draft.write(dressedLike(draft.text, to), "yaml"));

  useLayoutEffect(() => {
    if (!host.current) return;
    // In a shadow root CodeMirror uses constructed style sheets, which the content security policy allows.
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: "open" });
    const listener = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((it) => it.annotation(fromOutside))) typed(state.doc.toString());
    });
    const editor = (view.current = new EditorView({ parent: root, root, extensions: [extensions, listener] }));
    return () => editor.destroy();
  }, []);

  useLayoutEffect(() => {
    const old = view.current?.state.doc.toString();
    if (old !== undefined && old !== text)
      view.current?.dispatch({ changes: changeBetween(old, text), annotations: fromOutside.of(true) });
  }, [text]);

  const { diagnostics, isCurrent } = draft.check;
  useEffect(() => {
    const state = view.current?.state;
    if (!state || !isCurrent) return;
    const marks = diagnostics.map(({ from, to, severity, message }) => {
      const start = Math.min(from ?? 0, state.doc.length);
      const end = Math.max(start, Math.min(to ?? Infinity, state.doc.lineAt(start).to));
      return {
        from: start,
        to: end,
        message,
        severity: severity === "error" ? ("error" as const) : ("warning" as const),
      };
    });
    view.current?.dispatch(setDiagnostics(state, marks));
  }, [diagnostics, isCurrent]);

  const place = JSON.stringify(shown ?? null);
  const scrolledTo = useRef("");
  useEffect(() => {
    const path: Path | null = JSON.parse(place);
    const range = (path && draft.document && rangeOf(draft.document, path)) || null;
    const scroll = range && scrolledTo.current !== place && !view.current?.hasFocus;
    scrolledTo.current = place;
    view.current?.dispatch({
      effects: [
        spotlight.of(range),
        ...(scroll ? [EditorView.scrollIntoView(range[0], { y: "start", yMargin: 80 })] : []),
      ],
    });
  }, [place, draft.document]);

  useEffect(() => {
    if (!jump || !view.current) return;
    view.current.dispatch({
      selection: { anchor: Math.min(jump.to, view.current.state.doc.length) },
      scrollIntoView: true,
    });
    view.current.focus();
  }, [jump]);

  const mayLoseComments = useSession().mode !== "local" && /(^|\s)(# |&\w)/.test(text);
  return (
    <div className="yaml-pane">
      <div ref={host} />
      {mayLoseComments && (
        <p className="muted small">
          On a cluster, comments and anchors last only until another tool changes this object. To keep them, export it
          to git.
        </p>
      )}
    </div>
  );
}

/** Replaces only the stretch that differs, so that the cursor and the scroll position stay. */
function changeBetween(old: string, text: string) {
  const shortest = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shortest && old[head] === text[head]) head++;
  while (head + tail < shortest && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return { from: head, to: old.length - tail, insert: text.slice(head, text.length - tail) };
}
