import { expect, test } from "vitest";
import type { LogBatch } from "../api/types";
import { appended } from "./log";

const batch = (...lines: string[]): LogBatch => ({
  sequence: 0,
  entries: lines.map((text) => ({ time: "2030-01-01T00:00:00Z", kind: "stdout", text })),
});

test("a log keeps its latest entries, without a terminal's colours, and counts the rest", () => {
  const log = appended({ entries: [], dropped: 5 }, [batch("a", "b"), batch("\u001b[1;31mc\u001b[0m")], 2);
  expect(log.entries.map(({ text }) => text)).toEqual(["b", "c"]);
  expect(log.dropped).toBe(6);
});
