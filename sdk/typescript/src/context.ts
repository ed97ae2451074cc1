import { Failure } from "./failure.js";
import { outputsOf, toJson, type Decision, type Json, type Outputs, type Reference } from "./protocol.js";
import type { Replay } from "./replay.js";
import { parse, type Schema } from "./schema.js";

type Work<T> = () => T | Promise<T>;

/** All that a program may wait for. `node` names a node that is `inside` the program's own. */
export interface Context {
  /** Runs an `agent`, a `prompt` or a `task`. Once it has succeeded, it never runs again. */
  agent<T = Outputs>(node: string, input?: object, schema?: Schema<T>): Promise<T>;
  /** Performs an `effect` at least once, with the same idempotency key each time. */
  effect<T = Outputs>(node: string, input?: object, schema?: Schema<T>): Promise<T>;
  /** Shows `subject` at an `approval`. A rejection or a timeout throws a `CallFailure`. */
  approval(node: string, subject?: object): Promise<Decision>;
  /** Waits for a duration such as `1h30m`, or for so many milliseconds. */
  sleep(duration: string | number): Promise<void>;
  /** Does `work` in this process and remembers its value, under a name that the program uses only once. */
  local<T extends Json>(name: string, work: Work<T>): Promise<T>;
  /** Where to read a `file` or `directory`. It differs between replays, so give a call the reference. */
  path(reference: Pick<Reference, "digest">): string;
  /** When the latest call ended, or else when the program began. It is the same in each replay. */
  readonly now: Date;
}

export function context(replay: Replay, files: Record<string, string>): Context {
  const caller =
    (kind: "agent" | "effect"): Context["agent"] =>
    (node, input = {}, schema) =>
      replay.call({ kind, node, input: toJson(input) }, (result) =>
        parse(`the result of call ${result.call} (${node})`, outputsOf(result), schema),
      );
  return {
    agent: caller("agent"),
    effect: caller("effect"),
    approval: (node, subject = {}) =>
      replay.call({ kind: "approval", node, input: toJson(subject) }, (result) => result.decision as Decision),
    sleep(time) {
      const duration = typeof time === "string" ? time : `${Math.max(1, Math.ceil(time))}ms`;
      return replay.call({ kind: "sleep", input: { duration } }, () => undefined);
    },
    local: <T extends Json>(name: string, work: Work<T>) => replay.local(name, work) as Promise<T>,
    path({ digest }) {
      const path = files[digest];
      if (path === undefined) throw new Failure("Retrieval", `the program was given no file with the digest ${digest}`);
      return path;
    },
    get now() {
      return new Date(replay.now);
    },
  };
}
