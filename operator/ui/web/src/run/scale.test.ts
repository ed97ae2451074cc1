import { expect, test } from "vitest";
import { timeScale } from "./scale";

test("a day at a gate leaves room for the work around it", () => {
  const day = 86_400_000;
  const { place, isEven } = timeScale({ from: 0, to: day + 1000 }, [
    { from: 0, to: 1000 },
    { from: day, to: day + 1000 },
  ]);
  expect(isEven).toBe(false);
  expect([0, 1000, day, day + 1000].map((time) => Math.round(2300 * place(time)))).toEqual([0, 1000, 1300, 2300]);
});

test.each([[[]], [[{ from: 10, to: 100 }]]])("with the work %j, time is even", (work) => {
  const { place, isEven } = timeScale({ from: 0, to: 100 }, work);
  expect([isEven, place(25)]).toEqual([true, 0.25]);
});
