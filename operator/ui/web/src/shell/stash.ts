/** Unsaved work is kept for the life of the tab, so that a reload, a new sign-in or a change of project loses none. */

import { isObject } from "../form/schema";
import { useProject, useSession } from "./project";

/** What a draft was made from. */
export interface Base {
  yaml: string;
  version: string;
}

interface Stashed {
  text: string;
  base?: Base;
}

const PREFIX = "remit.draft.v1";

/** It names the person, since another may sign in here once a session has run out. */
export function useStashKey(name: string): string {
  return JSON.stringify([useSession().user.username, useProject(), name]);
}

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
    const draft: unknown = JSON.parse(sessionStorage.getItem(`${PREFIX}/${key}`) ?? "{}");
    return isObject(draft) && typeof draft.text === "string" ? (draft as unknown as Stashed) : undefined;
  } catch {
    return undefined;
  }
}

export function discardStashes() {
  try {
    sessionStorage.clear();
  } catch {
    // Storage is switched off, and so holds none.
  }
}
