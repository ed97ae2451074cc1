import { fieldsOf } from "../yaml/value";

/** What a draft was made from. */
export interface Base {
  yaml: string;
  version: string;
}

export interface Stashed {
  text: string;
  base?: Base;
}

const PREFIX = "remit.draft.v1";

/** Unsaved work is kept for the life of the tab, so that a reload, a new sign-in or a change of project loses none. */
export function stash(key: string, draft: Stashed | undefined) {
  try {
    if (draft) sessionStorage.setItem(`${PREFIX}/${key}`, JSON.stringify(draft));
    else sessionStorage.removeItem(`${PREFIX}/${key}`);
  } catch {
    // Storage is full or switched off. The warning before leaving still stands.
  }
}

export function stashed(key: string): Stashed | undefined {
  try {
    const draft = fieldsOf(JSON.parse(sessionStorage.getItem(`${PREFIX}/${key}`) ?? "{}"));
    return typeof draft.text === "string" ? (draft as unknown as Stashed) : undefined;
  } catch {
    return undefined;
  }
}
