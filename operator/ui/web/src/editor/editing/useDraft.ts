import { useMemo, useReducer, useState } from "react";
import type { Tone } from "../../components/Badge";
import type { Form } from "../form/context";
import { sharingAt } from "../yaml/anchors";
import { edited } from "../yaml/edit";
import { plain, read } from "../yaml/text";
import { type Fields, fieldName, type Path, valueAt } from "../yaml/value";
import { advance } from "./history";
import { useCheck } from "./useCheck";

export interface Remark {
  tone: Tone;
  lines: string[];
}

export type Draft = ReturnType<typeof useDraft>;

/** The text under edit. It is the only state: the graph and the forms are views of it, and undo goes back through it. */
export function useDraft(start: string, firstRemark?: Remark) {
  const [{ past, text, future }, dispatch] = useReducer(advance, { past: [], text: start, future: [] });
  const [remark, say] = useState(firstRemark);
  const reading = useMemo(() => read(text), [text]);
  const { document } = reading;
  const check = useCheck(plain(text));

  // While the text does not parse, the views show the last that did.
  const [manifest, setManifest] = useState<Fields>(reading.manifest ?? {});
  if (reading.manifest && reading.manifest !== manifest) setManifest(reading.manifest);

  /** Writes in quick succession with the same `field` are one step to undo. */
  function write(to: string, field?: string) {
    dispatch({ type: "write", text: to, field, time: Date.now() });
  }

  function set(path: Path, value: unknown) {
    const isTyped = value === null || typeof value === "string" || typeof value === "number";
    if (reading.manifest) write(edited(text, path, value), isTyped ? fieldName(path) : undefined);
  }

  function travel(type: "undo" | "redo") {
    say(undefined);
    dispatch({ type });
  }

  const form: Form = {
    get: (path) => valueAt(manifest, path),
    set,
    diagnostics: check.diagnostics,
    sharing: (path) => document && sharingAt(document, path),
  };
  return {
    text,
    manifest,
    document,
    flaw: reading.flaw,
    check,
    form,
    remark,
    say,
    write,
    travel,
    canUndo: past.length > 0,
    canRedo: future.length > 0,
  };
}
