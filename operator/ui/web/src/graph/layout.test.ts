import { expect, test } from "vitest";
import { type Box, layout, type Link } from "./layout";

const box = (id: string, inner?: Box<null>["inner"]) => ({ id, data: null, inner });
const need = (from: string, to: string): Link => ({ from, to, kind: "need" });

test("an open box holds its members, and what follows comes below it", () => {
  const body = { boxes: [box("a"), box("b"), box("c")], links: [need("a", "c"), need("b", "c")] };
  const [loop, a, b, c, after] = layout({
    boxes: [box("loop", body), box("after")],
    links: [need("loop", "after")],
  }).boxes;
  for (const member of [a!, b!, c!]) {
    expect(member.x).toBeGreaterThan(loop!.x);
    expect(member.x + member.width).toBeLessThan(loop!.x + loop!.width);
    expect(member.y + member.height).toBeLessThan(loop!.y + loop!.height);
  }
  expect(after!.y).toBeGreaterThan(loop!.y + loop!.height);
});

test("sending work back leads upwards, and a link to nowhere is left out", () => {
  const links: Link[] = [{ from: "gate", to: "write", kind: "revise" }, need("write", "gate"), need("gone", "gate")];
  const { routes } = layout({ boxes: [box("gate"), box("write")], links });
  expect(routes.map(({ kind, points }) => [kind, points[0]!.y > points.at(-1)!.y])).toEqual([
    ["need", false],
    ["revise", true],
  ]);
});
