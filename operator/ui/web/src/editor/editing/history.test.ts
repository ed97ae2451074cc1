import { expect, test } from "vitest";
import { type Action, advance, type History } from "./history";

const write = (text: string, field?: string, time = 0): Action => ({ type: "write", text, field, time });
const undo: Action = { type: "undo" };
const redo: Action = { type: "redo" };

test.each<[string, Action[], string]>([
  ["typing in one field is one step", [write("a", "f"), write("ab", "f", 500), undo], ""],
  ["a pause starts another", [write("a", "f"), write("ab", "f", 2000), undo], "a"],
  ["so does another field", [write("a", "f"), write("ab", "g"), undo], "a"],
  ["edits of the graph are never joined", [write("a"), write("ab"), undo], "a"],
  ["redo brings it back", [write("a"), undo, undo, redo], "a"],
  ["an edit ends what could be redone", [write("a"), undo, write("b"), redo], "b"],
])("%s", (_, actions, text) => {
  expect(actions.reduce<History>(advance, { past: [], text: "", future: [] }).text).toBe(text);
});
