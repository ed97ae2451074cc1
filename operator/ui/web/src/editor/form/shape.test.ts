import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { KINDS } from "../workflow/outline";
import { templates } from "../workflow/templates";
import { valueAt } from "../yaml/value";
import { asRecord, blank, shapeOf } from "./shape";

test("references are followed, and null is left out", () => {
  const shape = shapeOf({
    type: "object",
    required: ["mode"],
    properties: {
      mode: { description: "How.", anyOf: [{ $ref: "#/$defs/Mode" }, { type: "null" }] },
      max: { type: ["integer", "null"] },
    },
    $defs: { Mode: { description: "A mode.", oneOf: [{ const: "All", description: "Each." }] } },
  });
  expect(asRecord(shape).fields).toEqual({
    mode: { type: "choice", about: "How.", options: [{ word: "All", about: "Each." }] },
    max: { type: "number", about: "" },
  });
  expect(blank(shape)).toEqual({ mode: "All" });
});

test("the palette has every kind of node in the CRD, and only its fields", () => {
  const crd: unknown = parse(readFileSync(new URL("../../../../../../crds/workflows.yaml", import.meta.url), "utf8"));
  const path = "spec versions 0 schema openAPIV3Schema properties spec properties nodes items".split(" ");
  const { fields } = asRecord(shapeOf(valueAt(crd, path)));
  const kinds = Object.keys(fields).filter(
    (key) => fields[key]?.type === "record" && !["placement", "reuse"].includes(key),
  );
  expect(new Set(KINDS)).toEqual(new Set(kinds));
  expect(new Set(templates.map(({ kind }) => kind))).toEqual(new Set(kinds));
  for (const { kind, settings } of templates) {
    expect(Object.keys(asRecord(fields[kind]).fields)).toEqual(expect.arrayContaining(Object.keys(settings)));
  }
});
