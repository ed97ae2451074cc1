import { isObject } from "../../form/schema";
import { keysOf, nameOf, same, valueAt } from "./value";

export interface Difference {
  /** Such as `spec.nodes.review.timeout`: an item with a name goes by it. */
  field: string;
  before: unknown;
  after: unknown;
}

export function differences(before: unknown, after: unknown, field = ""): Difference[] {
  if (same(before, after)) return [];
  if (isObject(before) && isObject(after)) {
    return keysOf(before, after).flatMap((key) =>
      differences(valueAt(before, [key]), valueAt(after, [key]), inside(field, key)),
    );
  }
  const [old, now] = [byName(before), byName(after)];
  if (!old || !now) return [{ field, before, after }];
  const names = [...new Set([...old.keys(), ...now.keys()])];
  const changed = names.flatMap((name) => differences(old.get(name), now.get(name), inside(field, name)));
  const order = { field: `${field} (order)`, before: [...old.keys()], after: [...now.keys()] };
  return isReordered(old, now) ? [...changed, order] : changed;
}

export interface Merged {
  value: unknown;
  /** The fields that both changed, each in its own way. Mine stands there. */
  clashes: string[];
}

/** Both sides' changes to `base`. */
export function merged(base: unknown, mine: unknown, theirs: unknown): Merged {
  const clashes: string[] = [];

  function merge(was: unknown, my: unknown, their: unknown, field: string): unknown {
    if (same(was, my)) return their;
    if (same(was, their) || same(my, their)) return my;
    if (isObject(my) && isObject(their)) {
      const part = (key: string) =>
        merge(valueAt(was, [key]), valueAt(my, [key]), valueAt(their, [key]), inside(field, key));
      return Object.fromEntries(
        keysOf(my, their)
          .map((key) => [key, part(key)])
          .filter(([, it]) => it !== undefined),
      );
    }
    const [old, own, other] = [byName(was ?? []), byName(my), byName(their)];
    if (!old || !own || !other) {
      clashes.push(field);
      return my;
    }
    if (isReordered(old, own) && isReordered(old, other) && isReordered(own, other)) clashes.push(`${field} (order)`);
    const names = isReordered(old, other) && !isReordered(old, own) ? woven(other, own) : woven(own, other);
    const items = names.map((name) => merge(old.get(name), own.get(name), other.get(name), inside(field, name)));
    return items.filter((it) => it !== undefined);
  }

  return { value: merge(base, mine, theirs, ""), clashes };
}

type Named = Map<string, unknown>;

function byName(list: unknown): Named | undefined {
  if (!Array.isArray(list)) return undefined;
  const named = new Map(list.map((item) => [nameOf(item), item]));
  return named.size === list.length && !named.has("") ? named : undefined;
}

function isReordered(a: Named, b: Named): boolean {
  const shared = (one: Named, other: Named) => [...one.keys()].filter((name) => other.has(name));
  return !same(shared(a, b), shared(b, a));
}

/** The names of `first`, with each that only `second` has after the one that it follows there. */
function woven(first: Named, second: Named): string[] {
  const names = [...first.keys()];
  let at = -1;
  for (const name of second.keys()) {
    if (!first.has(name)) names.splice(at + 1, 0, name);
    at = names.indexOf(name);
  }
  return names;
}

function inside(field: string, key: string): string {
  return field ? `${field}.${key}` : key;
}
