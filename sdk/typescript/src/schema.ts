import type { StandardSchemaV1 } from "@standard-schema/spec";

import { Failure } from "./failure.js";

export type Schema<Output, Input = unknown> = StandardSchemaV1<Input, Output>;

/** Throws a Contract failure that names `what`, and each field that is wrong. With no schema, anything passes. */
export async function parse<T>(what: string, value: unknown, schema: Schema<T> | undefined): Promise<T> {
  if (!schema) return value as T;
  const parsed = await schema["~standard"].validate(value);
  if (!parsed.issues) return parsed.value;
  throw new Failure("Contract", `${what}: ${parsed.issues.map(describe).join("; ")}`);
}

function describe({ path = [], message }: StandardSchemaV1.Issue): string {
  const field = path.map((part) => String(typeof part === "object" ? part.key : part)).join(".");
  return field ? `${field}: ${message}` : message;
}
