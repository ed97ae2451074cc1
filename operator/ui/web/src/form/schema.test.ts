import { expect, test } from "vitest";
import { initialValue, problemAt, problemsOf, type Schema, shapeOf } from "./schema";

const schema: Schema = {
  type: "object",
  required: ["cases", "a/b", "dry"],
  properties: {
    cases: { type: "array", items: { type: "integer", minimum: 1 } },
    "a/b": { type: "string" },
    dry: { type: "boolean" },
    depth: { type: "integer", default: 0 },
    extra: { type: "object", properties: { note: { type: "string", default: "x" } } },
  },
};

test("a form starts with the defaults, and leaves out what is optional", () => {
  expect(initialValue(schema)).toEqual({ cases: [], dry: false, depth: 0 });
});

test("each problem is put at its own field", () => {
  const problems = problemsOf(schema, { cases: [1, 0, undefined], dry: true });
  expect(Object.keys(problems).toSorted()).toEqual(["/a~1b", "/cases/1", "/cases/2"]);
  expect(problems["/a~1b"]).toBe("This is required.");
});

test("a problem inside a value that is written as JSON is shown at that value", () => {
  const free: Schema = { type: "object", required: ["id"] };
  const whole: Schema = { properties: { free } };
  const problems = problemsOf(whole, { free: {} });
  expect(problemAt(problems, "/free", free)).toBe("id: This is required.");
  expect(problemAt(problems, "", whole)).toBeUndefined();
});

test("a schema that cannot be used here is left to the server", () => {
  expect(problemsOf({ $ref: "#/nowhere" }, {})).toEqual({});
});

test.each<Schema>([{}, { type: "object" }, { type: "array" }, { type: ["string", "null"] }, { anyOf: [{}] }])(
  "%j is written as JSON",
  (it) => expect(shapeOf(it)).toBe("json"),
);
