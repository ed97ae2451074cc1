import { expect, test } from "vitest";
import { differences, merged } from "./compare";

const nodes = (...names: string[]) => ({ nodes: names.map((name) => ({ name })) });

test("differences name an item by its name", () => {
  const [before, after] = [
    { nodes: [{ name: "a", x: 1 }, { name: "b" }] },
    { nodes: [{ name: "b" }, { name: "a", x: 2 }] },
  ];
  expect(differences(before, after)).toEqual([
    { field: "nodes.a.x", before: 1, after: 2 },
    { field: "nodes (order)", before: ["a", "b"], after: ["b", "a"] },
  ]);
});

test.each([
  ["different fields", { a: 1, b: 1 }, { a: 2, b: 1 }, { a: 1 }, { a: 2 }, []],
  ["the same field", { a: 1 }, { a: 2 }, { a: 3 }, { a: 2 }, ["a"]],
  ["items added by both", nodes("a", "b"), nodes("a", "b", "m"), nodes("a", "t", "b"), nodes("a", "t", "b", "m"), []],
  ["an item removed by them", nodes("a", "b"), nodes("a", "b", "m"), nodes("b"), nodes("b", "m"), []],
  ["their new order", nodes("a", "b"), nodes("a", "b", "m"), nodes("b", "a"), nodes("b", "m", "a"), []],
  [
    "an item that I changed and they removed",
    nodes("a"),
    { nodes: [{ name: "a", x: 1 }] },
    nodes(),
    { nodes: [{ name: "a", x: 1 }] },
    ["nodes.a"],
  ],
])("merging %s", (_, base, mine, theirs, value, clashes) => {
  expect(merged(base, mine, theirs)).toEqual({ value, clashes });
});
