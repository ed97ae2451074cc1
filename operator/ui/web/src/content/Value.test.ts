import { expect, test } from "vitest";
import { parsed } from "./Value";

test("only JSON that can be printed again is taken as a value", () => {
  expect(parsed('{"a": [1, null]}')).toEqual({ a: [1, null] });
  expect(parsed('{"a": ')).toBeUndefined();
  expect(typeof parsed("[".repeat(20_000) + "]".repeat(20_000))).toBe("undefined");
});
