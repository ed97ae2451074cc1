import { type Fields, fieldsOf, valueAt } from "../yaml/value";
import { Change, type Outcome, Refusal, replaceIn } from "./change";
import { expressionsOf, renameIn } from "./expressions";
import { choiceLists, revisedBy } from "./outline";

/** Renames a node, and all that refers to it. */
export function rename(original: Fields, from: string, to: string): Outcome {
  const { spec, steps, notes } = new Change(original);
  if (!/^[A-Za-z][\w-]{0,62}$/.test(to))
    throw new Refusal("A name is a letter, then at most 62 letters, digits, - and _.");
  if (from !== to && steps.some(({ name }) => name === to)) throw new Refusal(`There is already a step ${to}.`);

  for (const step of steps) {
    const { node } = step;
    if (node.name === from) node.name = to;
    if (node.inside === from) node.inside = to;
    if (revisedBy(step) === from) fieldsOf(valueAt(node, [step.kind ?? "", "revise"])).to = to;
    for (const list of [["needs"], ["effect", "requires"], ["collect", "nodes"], ...choiceLists(node)]) {
      replaceIn(node, list, from, [to]);
    }
  }
  for (const expression of expressionsOf(spec)) {
    const { source, unsure } = renameIn(expression.source, from, to);
    expression.replace(source);
    if (unsure) notes.push(`${expression.where} may still mean this step by its old name, ${from}.`);
  }
  return { spec, notes };
}
