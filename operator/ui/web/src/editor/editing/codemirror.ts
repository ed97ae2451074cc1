import { defaultKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, lintKeymap } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

/** Tints the lines from one offset to another, or with null none. */
export const spotlight = StateEffect.define<[number, number] | null>();

const lit = Decoration.line({ class: "lit" });

const spotlit = StateField.define({
  create: () => Decoration.none,
  update(lines, { changes, effects, newDoc }) {
    const range = effects.find((it) => it.is(spotlight))?.value as [number, number] | null | undefined;
    if (range === undefined) return lines.map(changes);
    if (range === null) return Decoration.none;
    const [first, last] = [newDoc.lineAt(range[0]).number, newDoc.lineAt(Math.max(range[0], range[1] - 1)).number];
    return Decoration.set(Array.from({ length: last - first + 1 }, (_, at) => lit.range(newDoc.line(first + at).from)));
  },
  provide: (field) => EditorView.decorations.from(field),
});

const colours = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.labelName, tags.typeName], color: "var(--warn)" },
  { tag: [tags.comment, tags.meta, tags.punctuation], color: "var(--muted)" },
]);

const surface = { background: "var(--surface)", color: "var(--text)" };

const theme = EditorView.theme({
  "&": { ...surface, height: "100%", fontSize: "0.75rem" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", fontVariantLigatures: "none", lineHeight: "1.6" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters": { ...surface, color: "var(--muted)", border: "none" },
  ".lit": { background: "color-mix(in srgb, var(--accent) 7%, var(--surface))" },
  ".cm-lint-marker": { width: "0.8em", height: "0.8em", marginTop: "0.2em" },
  ".cm-tooltip, .cm-panels, .cm-textfield, .cm-button": {
    ...surface,
    borderColor: "var(--line-strong)",
    fontFamily: "var(--sans)",
  },
  ".cm-tooltip": { maxWidth: "24rem" },
});

/** It has no history of its own, since undo also covers the graph and the forms. Tab is left to move the focus. */
export const extensions = [
  lineNumbers(),
  lintGutter(),
  yaml(),
  search({ top: true }),
  syntaxHighlighting(colours),
  theme,
  spotlit,
  keymap.of([...defaultKeymap, ...searchKeymap, ...lintKeymap]),
  EditorView.contentAttributes.of({ "aria-label": "YAML", tabindex: "0" }),
];
