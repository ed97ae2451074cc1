import { isObject } from "../../form/schema";
import { sentence } from "../../format/words";
import { type Fields, fieldsOf, itemsOf, textOf, valueAt, wordsOf } from "../yaml/value";

/** What a part of the API's JSON Schema asks for, with references followed and "or null" left out. */
export type Shape = { about: string } & (
  | { type: "text" | "number" | "flag" | "any" }
  | { type: "choice"; options: { word: string; about: string }[] }
  | { type: "list" | "map"; item: Shape }
  | RecordShape
);

export interface RecordShape {
  type: "record";
  fields: Record<string, Shape>;
  required: string[];
}

/** The API's types are not recursive, so the whole tree can be built at once. */
export function shapeOf(given: unknown, root: unknown = given): Shape {
  const schema = resolved(fieldsOf(given), root);
  const about = textOf(schema.description);
  const options = optionsOf(schema);
  if (options.length > 0) return { about, type: "choice", options };
  switch ([schema.type].flat().find((it) => it !== "null")) {
    case "string":
      return { about, type: "text" };
    case "integer":
    case "number":
      return { about, type: "number" };
    case "boolean":
      return { about, type: "flag" };
    case "array":
      return { about, type: "list", item: shapeOf(schema.items, root) };
    case "object": {
      if (isObject(schema.additionalProperties))
        return { about, type: "map", item: shapeOf(schema.additionalProperties, root) };
      if (!schema.properties) return { about, type: "any" };
      const fields = Object.entries(fieldsOf(schema.properties)).map(([key, it]) => [key, shapeOf(it, root)]);
      return { about, type: "record", fields: Object.fromEntries(fields), required: wordsOf(schema.required) };
    }
    default:
      return { about, type: "any" };
  }
}

function resolved({ $ref, anyOf, ...rest }: Fields, root: unknown): Fields {
  const given = itemsOf(anyOf)
    .map(fieldsOf)
    .filter((it) => it.type !== "null");
  const inner = $ref ? valueAt(root, textOf($ref).split("/").slice(1)) : given.length === 1 ? given[0] : undefined;
  return inner ? { ...resolved(fieldsOf(inner), root), ...rest } : rest;
}

function optionsOf(schema: Fields) {
  return [schema, ...itemsOf(schema.oneOf).map(fieldsOf)].flatMap((it) =>
    wordsOf([it.const, ...itemsOf(it.enum)]).map((word) => ({
      word,
      about: it === schema ? "" : textOf(it.description),
    })),
  );
}

export function asRecord(shape: Shape | undefined): RecordShape {
  return shape?.type === "record" ? shape : { type: "record", fields: {}, required: [] };
}

/** What a value starts as when it is added. */
export function blank(shape: Shape): unknown {
  switch (shape.type) {
    case "text":
      return "";
    case "number":
      return 1;
    case "flag":
      return !isOnByDefault(shape);
    case "choice":
      return shape.options[0]?.word;
    case "list":
      return [];
    case "record": {
      const keys = shape.required.toSorted((a, b) => Number(b === "name") - Number(a === "name"));
      return Object.fromEntries(keys.map((key) => [key, shape.fields[key] && blank(shape.fields[key])]));
    }
    default:
      return {};
  }
}

export const isOnByDefault = ({ about }: Shape) => about.includes("Default true");
export const isExpression = ({ about }: Shape) => /^(Name to )?CEL\b/.test(about);

const LABELS = new Map([
  ["with", "Inputs"],
  ["maxCostUsd", "Max cost in dollars"],
  ["apiKeyRef", "Secret with the API key"],
  ["mcpServers", "MCP servers"],
  ["http", "HTTP"],
  ["url", "URL"],
]);

export function labelOf(key: string): string {
  return key.endsWith("From") && key !== "valueFrom"
    ? `${labelOf(key.slice(0, -4))}, computed`
    : (LABELS.get(key) ?? sentence(key));
}

/** By a record's key: the fields that its form shows before they are set, in order. All others can be added. */
const USUAL = new Map(
  Object.entries({
    task: ["command", "image", "outputs"],
    prompt: ["instructions", "worker", "outputs"],
    agent: ["role", "model", "effort"],
    approval: ["approvers", "minApprovals", "timeout"],
    approvers: ["groups", "users"],
    supervisor: ["role", "approve", "block"],
    branch: ["cases", "default"],
    cases: ["when", "to"],
    join: ["mode"],
    fuse: ["rule"],
    collect: ["nodes"],
    worker: ["type", "model"],
    outputs: ["name", "kind"],
    inputs: ["name", "description"],
    verdicts: ["name", "description"],
    successCriteria: ["name", "statement", "check"],
    env: ["name", "value"],
    revise: ["to", "max"],
    inputSchema: ["properties", "required"],
    envelope: ["maxCostUsd", "maxElapsed"],
    workspace: ["repository", "mode"],
    budget: ["maxCostUsd", "maxTurns"],
  }),
);

export function usualFields(key: unknown): string[] {
  return USUAL.get(String(key)) ?? [];
}
