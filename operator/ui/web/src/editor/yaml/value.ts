import { isObject } from "../../form/schema";

/** The way to a value: keys of maps, and places in lists. */
export type Path = (string | number)[];

export type Fields = Record<string, unknown>;

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>(
    (value, step) =>
      typeof value === "object" && value && Object.hasOwn(value, step) ? (value as Fields)[step] : undefined,
    root,
  );
}

/** Equal as data: the order of a map's keys does not count. */
export function same(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((it, at) => same(it, b[at]));
  if (isObject(a) && isObject(b)) return keysOf(a, b).every((key) => same(valueAt(a, [key]), valueAt(b, [key])));
  return Object.is(a, b);
}

export function keysOf(...maps: Fields[]): string[] {
  return [...new Set(maps.flatMap(Object.keys))];
}

// A draft may hold anything anywhere, so these read what is of the wrong type as empty.
export const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {});
export const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textOf = (value: unknown): string => (typeof value === "string" ? value : "");
export const wordsOf = (value: unknown): string[] => itemsOf(value).filter((it) => typeof it === "string");
export const nameOf = (item: unknown): string => textOf(fieldsOf(item).name);

/** A path as the engine writes it: `spec.nodes[2].needs`. */
export function fieldName(path: Path): string {
  return path.map((step, at) => (typeof step === "number" ? `[${step}]` : at > 0 ? `.${step}` : step)).join("");
}

export function isWithin(field: string | null | undefined, path: Path): boolean {
  const outer = fieldName(path);
  return field === outer || [".", "["].some((next) => field?.startsWith(outer + next));
}
