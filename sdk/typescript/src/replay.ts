import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";

import { CallFailure, Failure } from "./failure.js";
import type { Memo } from "./memo.js";
import type { Call, Json, Request, Result, Step } from "./protocol.js";

/** Settles one of the program's promises. It never throws. */
type Delivery<Given> = (given: Given) => Promise<void>;

/**
 * Runs a program against what has happened so far, handing it one result at a time.
 *
 * A call with no result is a promise that never settles. Nothing is thrown to stop the program, so no `catch` or
 * `finally` can see that it waits.
 */
export class Replay {
  readonly #request: Request;
  readonly #memo: Memo;
  readonly #made: Call[] = [];
  readonly #open = new Map<number, Delivery<Result>>();
  readonly #localNames = new Set<string>();
  readonly #localWork: Delivery<void>[] = [];
  #isInLocalWork = false;
  #divergence: Step | undefined;
  #ending: (() => Step | Promise<Step>) | undefined;
  now: string;

  constructor(request: Request, memo: Memo) {
    this.#request = request;
    this.#memo = memo;
    this.now = request.startedAt;
  }

  call<T>(call: Call, read: (result: Result) => T | Promise<T>): Promise<T> {
    this.#refuseInLocalWork();
    const number = this.#made.push(call) - 1;
    const earlier = this.#request.calls[number];
    if (earlier && !isSame(earlier, call)) this.#divergence ??= { diverged: { call: number, made: call } };

    const [promise, deliver] = deferred((result: Result) => {
      if (result.failure) throw new CallFailure(result.failure, result);
      return read(result);
    });
    this.#open.set(number, deliver);
    return promise;
  }

  local(name: string, work: () => unknown): Promise<Json> {
    this.#refuseInLocalWork();
    if (this.#localNames.has(name)) throw new Failure("Logic", `ctx.local was given the name "${name}" twice`);
    this.#localNames.add(name);

    const [promise, deliver] = deferred<void, Json>(() => {
      this.#isInLocalWork = true;
      return this.#memo.recall(name, work).finally(() => (this.#isInLocalWork = false));
    });
    this.#localWork.push(deliver);
    return promise;
  }

  /** Gives the step, or throws what the program threw. `finish` makes the step of a program that has returned. */
  async drive<T>(running: Promise<T>, finish: (returned: T) => Promise<Step>): Promise<Step> {
    const end = (): unknown => (this.#ending = () => running.then(finish));
    running.then(end, end);

    const results = this.#request.results.values();
    for (;;) {
      // By then each promise that could settle has done so.
      await setImmediate();
      if (this.#divergence) return this.#divergence;
      if (this.#ending) break;
      const work = this.#localWork.shift();
      if (work) await work();
      else if (!(await this.#hand(results.next().value))) break;
    }

    if (this.#made.length < this.#request.calls.length) {
      // The error may be why it took another path.
      running.catch(console.error);
      await setImmediate();
      return { diverged: { call: this.#made.length } };
    }
    if (this.#ending) return this.#ending();
    if (this.#open.size > 0) return { calls: this.#made.slice(this.#request.calls.length) };
    throw new Failure("Logic", "the program waits for something that is not a call: use ctx.local or ctx.sleep");
  }

  /** False if there is no result, or the program has not made its call. */
  async #hand(result: Result | undefined): Promise<boolean> {
    const deliver = result && this.#open.get(result.call);
    if (!deliver) return false;
    this.#open.delete(result.call);
    this.now = result.at;
    await deliver(result);
    return true;
  }

  #refuseInLocalWork(): void {
    if (this.#isInLocalWork) throw new Failure("Logic", "the work of ctx.local cannot make calls");
  }
}

function isSame(one: Call, other: Call): boolean {
  return one.kind === other.kind && one.node === other.node && isDeepStrictEqual(one.input, other.input);
}

/** A promise of what `produce` makes, and the function that has it do so. */
function deferred<Given, T>(produce: (given: Given) => T | Promise<T>): [Promise<T>, Delivery<Given>] {
  let start: (given: Given) => void;
  const promise = new Promise<Given>((resolve) => (start = resolve)).then(produce);
  // This also keeps Node from ending over a call that fails before the program awaits it.
  const settled = promise.then(ignore, ignore);
  const deliver = (given: Given): Promise<void> => {
    start(given);
    return settled;
  };
  return [promise, deliver];
}

function ignore(): void {}
