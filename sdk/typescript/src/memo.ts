import { readFileSync, writeFileSync } from "node:fs";

import { Failure, faultOf } from "./failure.js";
import { toJson, type Fault, type Json } from "./protocol.js";

const VERSION = 1;

type Entry = { value: Json } | { failure: Fault };

interface Stored {
  version: number;
  entries: Record<string, Entry>;
}

/** How each piece of a program's local work ended, by name. */
export class Memo {
  readonly #entries: Map<string, Entry>;
  #hasGrown = false;

  constructor(path: string | null) {
    const stored = path ? (JSON.parse(readFileSync(path, "utf8")) as Stored) : { version: VERSION, entries: {} };
    if (stored.version !== VERSION) {
      throw new Error(`the memo has version ${stored.version}, and this SDK reads version ${VERSION}`);
    }
    this.#entries = new Map(Object.entries(stored.entries));
  }

  /** The first time also gives what was stored, and not what `work` gave, so that a replay sees no difference. */
  async recall(name: string, work: () => unknown): Promise<Json> {
    let entry = this.#entries.get(name);
    if (!entry) {
      entry = await attempt(work);
      this.#entries.set(name, entry);
      this.#hasGrown = true;
    }
    if ("failure" in entry) throw new Failure(entry.failure.class, entry.failure.message);
    return structuredClone(entry.value);
  }

  save(path: string): void {
    const stored: Stored = { version: VERSION, entries: Object.fromEntries(this.#entries) };
    if (this.#hasGrown) writeFileSync(path, JSON.stringify(stored));
  }
}

async function attempt(work: () => unknown): Promise<Entry> {
  try {
    return { value: toJson(await work()) };
  } catch (error) {
    return { failure: faultOf(error) };
  }
}
