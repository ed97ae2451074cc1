import { describe, expect, test } from "vitest";
import { edited } from "./edit";
import { documentsOf, read } from "./text";
import { type Path, valueAt } from "./value";

const lines = (...all: string[]) => `${all.join("\n")}\n`;

describe("an edit changes only its own lines", () => {
  test.each<[string, string, Path, unknown, string]>([
    [
      "comments",
      lines("# top", "a: 1 # one", "", "# two", "b: 2"),
      ["a"],
      3,
      lines("# top", "a: 3 # one", "", "# two", "b: 2"),
    ],
    [
      "odd spacing elsewhere",
      lines("a:   [ 1,2 ]", "", "", "k: 0", "b: 2"),
      ["b"],
      3,
      lines("a:   [ 1,2 ]", "", "", "k: 0", "b: 3"),
    ],
    ["folded text", lines("a: >-", "  one", "  two", "b: 2"), ["b"], 3, lines("a: >-", "  one", "  two", "b: 3")],
    ["flow style", lines("a: {b: 1, c: [x]}"), ["a", "c"], ["x", "y2"], lines("a: {b: 1, c: [x, y2]}")],
    ["padded flow style", lines("a: { b: 1 }"), ["a", "c"], 2, lines("a: { b: 1, c: 2 }")],
    ["lists with no indent", lines("a:", "- b: 1"), ["a", 1], { b: 2 }, lines("a:", "- b: 1", "- b: 2")],
    ["four spaces", lines("a:", "    b: 1"), ["a", "c", "d"], 2, lines("a:", "    b: 1", "    c:", "        d: 2")],
    ["CRLF", "a: 1\r\n# note\r\nb: 2\r\n", ["c"], "x\nz", "a: 1\r\n# note\r\nb: 2\r\nc: |-\r\n  x\r\n  z\r\n"],
    ["a byte order mark", "\uFEFFa: 1\n", ["a"], 2, "\uFEFFa: 2\n"],
    ["an empty text", "", ["a", "b"], 1, lines("a:", "  b: 1")],
    ["a key with no value", lines("a:", "c: 1"), ["a", "b"], 1, lines("a:", "  b: 1", "c: 1")],
    ["an empty list", lines("a: []"), ["a"], [{ b: 1 }], lines("a:", "  - b: 1")],
    ["a renamed key", lines("a: 1 # one", "b: 2"), [], { c: 1, b: 2 }, lines("c: 1 # one", "b: 2")],
    ["a moved item", lines("a:", "  - x # ex", "  - z"), ["a"], ["z", "x"], lines("a:", "  - z", "  - x # ex")],
    ["text that YAML 1.1 reads as a flag", lines("a: b"), ["a"], "no", lines('a: "no"')],
    ["text that looks like a number", lines("a: 1"), ["a"], "0.50", lines('a: "0.50"')],
    ["an anchor, whose aliases follow", lines("a: &x 1", "b: *x"), ["a"], 2, lines("a: &x 2", "b: *x")],
    [
      "an alias, which becomes a copy",
      lines("a: &x {k: 1}", "b: *x"),
      ["b", "k"],
      2,
      lines("a: &x {k: 1}", "b:", "  k: 2"),
    ],
    [
      "a removed anchor, which moves on",
      lines("a: &x [1]", "b: *x", "c: *x"),
      ["a"],
      undefined,
      lines("b: &x [1]", "c: *x"),
    ],
    [
      "an inherited field",
      lines("a: &x {k: 1}", "b: {<<: *x}"),
      ["b", "k"],
      2,
      lines("a: &x {k: 1}", "b: {<<: *x, k: 2}"),
    ],
    [
      "a removed inherited field",
      lines("a: &x {k: 1, m: 2}", "b: {<<: *x, z: 3}"),
      ["b", "k"],
      undefined,
      lines("a: &x {k: 1, m: 2}", "b: {z: 3, m: 2}"),
    ],
  ])("%s", (_, before, path, value, after) => {
    const result = edited(before, path, value);
    expect(read(result).manifest).toEqual(read(after).manifest);
    expect(result).toBe(after);
  });

  test("an edit that changes nothing leaves even mixed line ends", () => {
    expect(edited("a:  1\r\nb: 2\n", ["a"], 1)).toBe("a:  1\r\nb: 2\n");
  });

  test("an alias inside what is replaced gets the value that was asked for", () => {
    const value = { a: [1, 2], b: [1] };
    expect(read(edited(lines("a: &x [1]", "b: *x"), [], value)).manifest).toEqual(value);
  });
});

test("any text that is typed reads back as typed, in every style", () => {
  const pieces = ["", " ", "\n", "a", "#", ": ", "- ", '"', "'", "\t", "é", "null", "{", "---", "&x"];
  const typed = pieces.flatMap((a, at) => pieces.map((b) => a + b + pieces[(at * 7) % pieces.length]));
  for (const start of [lines("a: x # note", "b: 1"), lines("{a: x, b: 1}"), lines("a: >-", "  x", "b: 1")]) {
    for (const a of typed) expect(read(edited(start, ["a"], a)).manifest).toEqual({ a, b: 1 });
  }
});

test("a key such as __proto__ is only data", () => {
  const { manifest } = read(edited("a: {}\n", ["a", "__proto__"], "x"));
  expect(valueAt(manifest, ["a", "__proto__"])).toBe("x");
  expect(valueAt(manifest, ["a", "constructor"])).toBeUndefined();
});

test.each([
  ["a: 1\na: 2\n", "Line 2"],
  ["- a\n", "is a map"],
  ["a: 1\n---\nb: 2\n", "several documents"],
  ["a: *nowhere\n", "aliases"],
  ["a: &a [*a]\n", "aliases"],
  [Array.from({ length: 12 }, (_, n) => `k${n}: &k${n} [${n ? `*k${n - 1}, `.repeat(9) : 1}]`).join("\n"), "aliases"],
])("unreadable text %# is refused with a reason", (text, reason) => {
  expect(read(text).flaw).toContain(reason);
});

test("a file gives its documents of one kind, with their comments", () => {
  const file = "kind: AgentRole\r\n---\r\n# mine\r\nkind: Workflow\r\n---\r\nkind: WorkflowTest\r\n";
  expect(documentsOf(file, "Workflow")).toEqual(["# mine\r\nkind: Workflow\r\n"]);
  expect(documentsOf("kind: AgentRole\n", "Workflow")).toEqual([]);
  expect(documentsOf("", "Workflow")).toEqual([]);
});
