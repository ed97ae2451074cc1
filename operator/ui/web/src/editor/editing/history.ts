const MAX_STEPS = 200;
/** Edits of one field with shorter pauses between them are undone together. */
const PAUSE_MS = 1000;

export interface History {
  past: string[];
  text: string;
  future: string[];
  last?: { field: string; time: number };
}

export type Action = { type: "undo" | "redo" } | { type: "write"; text: string; field?: string; time: number };

export function advance(history: History, action: Action): History {
  const { past, text, future, last } = history;
  if (action.type === "write") {
    if (action.text === text) return history;
    const { field, time } = action;
    const goesOn = last && last.field === field && time - last.time < PAUSE_MS;
    const earlier = goesOn ? past : [...past, text].slice(-MAX_STEPS);
    return { past: earlier, text: action.text, future: [], last: field ? { field, time } : undefined };
  }
  const [previous, next] = [past.at(-1), future[0]];
  if (action.type === "undo") {
    return previous === undefined ? history : { past: past.slice(0, -1), text: previous, future: [text, ...future] };
  }
  return next === undefined ? history : { past: [...past, text], text: next, future: future.slice(1) };
}
