// The messages of docs/program-protocol.md.

export const PROTOCOL = 1;

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json | undefined };

/** Each output by name, and `verdict` if there is one. */
export type Outputs = Record<string, Json>;

export type FailureClass =
  | "Environment"
  | "Retrieval"
  | "Tests"
  | "MergeConflict"
  | "Timeout"
  | "Budget"
  | "Permission"
  | "Scope"
  | "Contract"
  | "Logic";

/** What a person said at a gate. */
export interface Decision {
  readonly action: string;
  readonly by: string;
  readonly comment: string;
}

/** A `file` or `directory` output. Hand it on as it is, or read it at `ctx.path(reference)`. */
export interface Reference {
  readonly name: string;
  readonly kind: string;
  readonly digest: string;
  readonly size: number;
}

export interface Call {
  kind: "agent" | "effect" | "approval" | "sleep";
  node?: string;
  input: Json;
}

export interface Fault {
  class: FailureClass;
  message: string;
}

export interface Result {
  call: number;
  at: string;
  outputs: Outputs;
  verdict?: string;
  failure?: Fault;
  decision?: Decision;
}

export interface Request {
  protocol: number;
  program: string;
  version: string;
  input: Json;
  startedAt: string;
  calls: Call[];
  results: Result[];
  files: Record<string, string>;
  memo: string | null;
}

export type Step =
  | { calls: Call[] }
  | { result: { outputs: Outputs; verdict?: string } }
  | { failure: Fault & { call?: number } }
  | { diverged: { call: number; made?: Call } }
  | { unknown: { has: string[] } };

/** The value as it will come back in a replay. Half of a character, as `slice` can leave, becomes U+FFFD. */
export function toJson(value: unknown): Json {
  return JSON.parse(JSON.stringify(value ?? null, mend)) as Json;
}

/** Refuses what `JSON.stringify` would turn into `null` or `{}` without a word. */
function mend(key: string, part: unknown): unknown {
  const isLost =
    typeof part === "number" ? !Number.isFinite(part) : [Map, Set, Promise].some((it) => part instanceof it);
  if (isLost) throw new TypeError(`${key || "the value"}: JSON cannot hold ${String(part)}`);
  return typeof part === "string" ? part.toWellFormed() : part;
}

export function outputsOf({ outputs, verdict }: Result): Outputs {
  return verdict == null ? outputs : { ...outputs, verdict };
}
