import { expect, test } from "vitest";
import { added, reset, reworded, type Row, rowsOf } from "./opinions";

const [a, b] = [
  { name: "a", guidance: "A.", origin: "catalog" },
  { name: "b", guidance: "B.", origin: "catalog" },
];
const catalog = [a, b];
const row = (opinions: unknown[], at: number) => rowsOf(opinions, catalog)[at] as Row;

test("each opinion stands by its words, and one that is off is still the catalog's", () => {
  const standings = (opinions: unknown[]) => rowsOf(opinions, catalog).map((it) => `${it.name} ${it.standing}`);
  expect(
    standings([
      { ...a, enabled: false },
      { ...b, title: "New" },
    ]),
  ).toEqual(["a catalog", "b edited"]);
  expect(standings([b, { name: "c" }])).toEqual(["b catalog", "c own", "a removed"]);
});

test("new words make an opinion the team's, and the old words give it back", () => {
  const mine = reworded(row(catalog, 0), { guidance: "Mine." });
  expect(mine.origin).toBe("org");
  expect(reworded(row([mine], 0), { guidance: "A." })).toEqual(a);
  expect(reworded(row([{ ...a, origin: "security" }], 0), { guidance: "Mine." }).origin).toBe("security");
});

test("a reset restores the catalog's in its place, and removes one's own", () => {
  const changed = [{ ...a, guidance: "Mine.", origin: "org", originDigest: "d", enabled: false }, { name: "c" }];
  expect(reset(changed, catalog, row(changed, 0))).toEqual([{ ...a, originDigest: "d" }, { name: "c" }]);
  expect(reset(changed, catalog, row(changed, 1))).toEqual([changed[0]]);
  expect(reset([b], catalog, row([b], 1))).toEqual(catalog);
});

test.each([
  ["Café first!", "cafe-first"],
  ["A", "a-2"],
  ["日本語", "opinion"],
])("the title %s gives the name %s", (title, name) => {
  expect(added([], catalog, title, "G.")).toEqual([{ name, title, guidance: "G.", origin: "org" }]);
});
