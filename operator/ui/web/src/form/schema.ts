import { type OutputUnit, type Schema, Validator } from "@cfworker/json-schema";

export type { Schema };

/** What is wrong, by the JSON Pointer of the value. */
export type Problems = Record<string, string>;

export type Shape = "choice" | "boolean" | "number" | "string" | "list" | "object" | "json";

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The control that suits a schema. What no simpler one can say is written as JSON. */
export function shapeOf(schema: Schema): Shape {
  if (schema.enum) return "choice";
  if (schema.$ref || schema.oneOf || schema.anyOf || schema.allOf) return "json";
  if (schema.type === "boolean" || schema.type === "string") return schema.type;
  if (schema.type === "number" || schema.type === "integer") return "number";
  if (schema.type === "array" && isObject(schema.items)) return "list";
  return Object.keys(schema.properties ?? {}).length > 0 ? "object" : "json";
}

export function propertiesOf(schema: Schema): [string, Schema][] {
  const properties = Object.entries(schema.properties ?? {}).filter(([, it]) => it !== false);
  const isOptional = (name: string) => Number(!schema.required?.includes(name));
  return properties
    .map(([name, it]): [string, Schema] => [name, isObject(it) ? it : {}])
    .toSorted(([a], [b]) => isOptional(a) - isOptional(b));
}

/** What a form starts with: the defaults, and for what is required, the empty value that its control shows. */
export function initialValue(schema: Schema, required = true): unknown {
  if (schema.default !== undefined) return schema.default;
  if (!required) return undefined;
  const shape = shapeOf(schema);
  if (shape !== "object") return shape === "list" ? [] : shape === "boolean" ? false : undefined;
  const entries = propertiesOf(schema).map(([name, it]) => [
    name,
    initialValue(it, schema.required?.includes(name) ?? false),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export function pointerTo(parent: string, step: string | number): string {
  return `${parent}/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

/** Checks a value before it is sent. The server has the last word, also on a schema that cannot be used here. */
export function problemsOf(schema: Schema, value: unknown): Problems {
  let errors: OutputUnit[];
  try {
    errors = new Validator(structuredClone(schema), "2020-12", false).validate(
      JSON.parse(JSON.stringify(value)),
    ).errors;
  } catch {
    return {};
  }
  const problems: Problems = {};
  for (const { keyword, instanceLocation, error } of errors) {
    if (["properties", "items", "additionalProperties", "false", "$ref", "format"].includes(keyword)) continue;
    const pointer = decodeURI(instanceLocation.slice(1));
    const missing = keyword === "required" ? /"(.*)"/.exec(error)?.[1] : undefined;
    if (missing === undefined) problems[pointer] ??= error;
    else problems[pointerTo(pointer, missing)] = "This is required.";
  }
  return problems;
}

/** What is wrong with the value at `pointer`, or with a part of it that has no field of its own to say so. */
export function problemAt(problems: Problems, pointer: string, schema: Schema): string | undefined {
  const shape = shapeOf(schema);
  if (problems[pointer] || shape === "list") return problems[pointer];
  const fields = shape === "object" ? propertiesOf(schema).map(([name]) => `${pointerTo(pointer, name)}/`) : [];
  const isOwn = (at: string) => at.startsWith(`${pointer}/`) && !fields.some((it) => `${at}/`.startsWith(it));
  const at = Object.keys(problems).find(isOwn);
  return at && `${at.slice(pointer.length + 1)}: ${problems[at]}`;
}
