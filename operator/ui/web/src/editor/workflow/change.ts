import { type Fields, fieldsOf, itemsOf, nameOf, type Path, same, valueAt, wordsOf } from "../yaml/value";
import { outline, type Step } from "./outline";

/** An edit that would make no sense. Its message says why, and what to do. */
export class Refusal extends Error {}

export interface Outcome {
  spec: Fields;
  /** What else changed, and what is left for the author to mend. */
  notes: string[];
}

/**
 * A copy of a spec under change. A node with no `needs` needs the one before it, so adding, moving or removing a node
 * could rewire its neighbours. Here edits say what each node should need, and `finish` writes only what that takes.
 */
export class Change {
  readonly spec: Fields;
  /** As they were before the change. */
  readonly steps: Step[];
  readonly needs: Map<string, string[]>;
  readonly notes: string[] = [];
  nodes: Fields[];

  constructor(spec: Fields) {
    this.spec = structuredClone(spec);
    this.steps = outline(this.spec);
    this.nodes = this.steps.map(({ node }) => node);
    this.needs = new Map(this.steps.map(({ name, needs }) => [name, needs]));
    if (this.needs.size < this.steps.length || this.needs.has("")) {
      throw new Refusal("Give each step a name of its own in the YAML first.");
    }
  }

  step(name: string): Step {
    const step = this.steps.find((it) => it.name === name);
    if (!step) throw new Refusal(`There is no step ${name}.`);
    return step;
  }

  /** Puts `others` in the place of `name` among what `follower` needs. */
  replaceNeed(follower: string, name: string, others: string[]) {
    this.needs.set(follower, replaced(this.needs.get(follower) ?? [], name, others));
  }

  finish(): Outcome {
    const nodes = outline({ nodes: this.nodes }).map(({ name, node, needs, choosers }) => {
      const wanted = this.needs.get(name) ?? needs;
      const isFree = wanted.length === 0 && choosers.length === 0;
      if (same(needs, wanted) && (isFree || !node.independent)) return node;
      const { inside, needs: _needs, independent: _independent, ...rest } = node;
      const wiring = isFree ? { independent: true } : wanted.length > 0 ? { needs: wanted } : {};
      return { name: nameOf(node), ...(inside ? { inside } : {}), ...wiring, ...rest };
    });
    return { spec: { ...this.spec, nodes }, notes: this.notes };
  }
}

export function replaced(names: string[], name: string, others: string[]): string[] {
  return [...new Set(names.flatMap((it) => (it === name ? others : [it])))];
}

/** Puts `others` in the place of `name` in a list of a node, and says whether it was there. */
export function replaceIn(node: Fields, list: Path, name: string, others: string[]): boolean {
  const names = wordsOf(valueAt(node, list));
  if (!names.includes(name)) return false;
  fieldsOf(valueAt(node, list.slice(0, -1)))[String(list.at(-1))] = replaced(names, name, others);
  return true;
}

export function append(holder: Fields, key: string, name: string) {
  if (!itemsOf(holder[key]).includes(name)) holder[key] = [...itemsOf(holder[key]), name];
}
