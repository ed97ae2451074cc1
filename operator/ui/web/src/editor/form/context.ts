import { createContext, use } from "react";
import type { Diagnostic } from "../api";
import { fieldName, isWithin, type Path } from "../yaml/value";
import type { Shape } from "./shape";

export interface Form {
  get: (path: Path) => unknown;
  set: (path: Path, value: unknown) => void;
  diagnostics: Diagnostic[];
  /** What an edit means for the anchor or alias at `path`, if there is one. */
  sharing: (path: Path) => string | undefined;
  /** Values that would fit there or, for a map, keys. */
  suggest?: (path: Path, isExpression: boolean) => string[];
}

export const FormContext = createContext<Form | undefined>(undefined);

export function useForm(): Form {
  const form = use(FormContext);
  if (!form) throw new Error("A field needs a FormContext around it.");
  return form;
}

export interface ValueProps<S = Shape> {
  path: Path;
  shape: S & Shape;
  label: string;
  /** The label is for screen readers only, and there is no hint: the list or the card around it has said both. */
  bare?: boolean;
  /** Takes the value out of the manifest once it is empty. A required one has none. */
  onEmpty?: () => void;
  /** Takes the value out, and its field off the form. */
  onRemove?: () => void;
}

/** What the engine says of a field or, with `deep`, of anything in it. */
export function errorAt({ diagnostics }: Form, path: Path, deep = false): string | undefined {
  const found = diagnostics.filter(({ field }) => (deep ? isWithin(field, path) : field === fieldName(path)));
  return found.map(({ message }) => message).join(" ") || undefined;
}
