import type { Link } from "../../graph/layout";
import { type Fields, fieldsOf, itemsOf } from "../yaml/value";
import { append, Change, type Outcome, Refusal, replaceIn } from "./change";
import { choiceLists, type Kind, type Step, upstreamOf } from "./outline";

/** Makes `to` follow `from`. From a gate or a supervisor back to an earlier step, it lets the work be sent back. */
export function connect(spec: Fields, from: string, to: string): Outcome {
  const change = new Change(spec);
  const [source, target] = [change.step(from), change.step(to)];
  if (from === to) throw new Refusal("A step cannot wait for itself.");
  if (source.scope !== target.scope) {
    throw new Refusal(
      `An edge cannot cross the border of a loop. Connect the loop itself, or put ${from} and ${to} in the same one.`,
    );
  }
  if (!upstreamOf(change.steps, from).has(to)) follow(change, source, target);
  else if (source.kind === "approval" || source.kind === "supervisor") {
    const settings = settingsOf(source.node, source.kind);
    settings.revise = { to, max: fieldsOf(settings.revise).max ?? 2 };
    change.notes.push(`${from} may now send the work back to ${to}.`);
  } else
    throw new Refusal(
      `${from} already waits for ${to}, so this would be a cycle. To repeat steps, put them in a loop.`,
    );
  return change.finish();
}

/** A branch chooses what follows it, and an effect requires the gate that it follows. */
export function follow(change: Change, source: Step, target: Pick<Step, "name" | "kind" | "node" | "choosers">) {
  if (source.kind === "branch") {
    if (target.choosers.includes(source.name)) return;
    const branch = settingsOf(source.node, "branch");
    const vacant = itemsOf(branch.cases)
      .map(fieldsOf)
      .find((it) => itemsOf(it.to).length === 0);
    append(vacant ?? branch, vacant ? "to" : "default", target.name);
    return;
  }
  change.needs.set(target.name, [...new Set([...(change.needs.get(target.name) ?? []), source.name])]);
  if (source.kind === "approval" && target.kind === "effect")
    append(settingsOf(target.node, "effect"), "requires", source.name);
}

export function disconnect(spec: Fields, { from, to, kind }: Link): Outcome {
  const change = new Change(spec);
  const source = change.steps.find(({ name }) => name === from);
  if (kind === "revise") {
    if (source?.kind) delete settingsOf(source.node, source.kind).revise;
    return change.finish();
  }
  change.replaceNeed(to, from, []);
  if (source) for (const list of choiceLists(source.node)) replaceIn(source.node, list, to, []);
  if (replaceIn(change.step(to).node, ["effect", "requires"], from, [])) {
    change.notes.push(`${to} no longer requires the approval ${from}.`);
  }
  return change.finish();
}

function settingsOf(node: Fields, kind: Kind): Fields {
  return (node[kind] = fieldsOf(node[kind]));
}
