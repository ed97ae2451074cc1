import { expect, test } from "vitest";
import { bytes, dollars } from "./numbers";
import { duration, parseDuration, relative } from "./time";

test.each([
  [-5, "0ms"],
  [850, "850ms"],
  [9999, "9.9s"],
  [59_999, "59s"],
  [3_605_000, "1h"],
  [5_400_000, "1h 30m"],
  [90_061_000, "1d 1h"],
])("%i ms reads %s", (millis, text) => expect(duration(millis)).toBe(text));

test("a time reads as past or to come", () => {
  expect([0, 199_000, 400_000].map((time) => relative(time, 200_000))).toEqual(["3m ago", "just now", "in 3m"]);
});

test("ms is not read as minutes", () => expect(parseDuration("1h30m250ms")).toBe(5_400_250));

test("what cost something never reads as free", () => {
  expect(["0", "0.000412", "1234.5"].map(dollars)).toEqual(["$0.00", "$0.00041", "$1,234.50"]);
});

test("sizes take the nearest unit", () => {
  expect([0, 1023, 1536, 2 ** 30].map(bytes)).toEqual(["0 B", "1023 B", "1.5 KiB", "1 GiB"]);
});
