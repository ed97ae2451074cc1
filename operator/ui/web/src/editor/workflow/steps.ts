import { type Fields, fieldsOf, nameOf } from "../yaml/value";
import { Change, type Outcome, Refusal, replaceIn } from "./change";
import { follow } from "./edges";
import { expressionsOf, renameIn } from "./expressions";
import { choiceLists, familyOf, KINDS, revisedBy, type Step } from "./outline";

/** After a step, and perhaps before one that follows it; or last in a loop, or with "" in the workflow. */
export type Place = { after: string; before?: string } | { inside: string };

/** Adds a node under its own name or, if that is taken, with a number. */
export function add(spec: Fields, template: Fields, place: Place): Outcome & { name: string } {
  const change = new Change(spec);
  let name = nameOf(template);
  for (let number = 2; change.needs.has(name); number++) name = `${nameOf(template)}${number}`;

  const scope = "inside" in place ? place.inside : change.step(place.after).scope;
  const source = "after" in place ? change.step(place.after) : change.steps.findLast((it) => it.scope === scope);
  const { name: _name, ...rest } = structuredClone(template);
  const node = { name, ...(scope ? { inside: scope } : {}), ...rest };
  const step = { name, node, kind: KINDS.find((kind) => kind in node), choosers: [] };
  insert(change, node, source?.name ?? scope);
  change.needs.set(name, []);

  const next = "after" in place && place.before ? change.step(place.before) : undefined;
  const isChosen =
    source && next && choiceLists(source.node).filter((it) => replaceIn(source.node, it, next.name, [name])).length > 0;
  if (source && !isChosen) follow(change, source, step);
  if (source && next) {
    change.replaceNeed(next.name, source.name, []);
    follow(change, { ...step, index: -1, scope, needs: [] }, next);
  }
  return { ...change.finish(), name };
}

/** Removes a node, and a loop's body with it. What followed it now follows what it needed. */
export function remove(spec: Fields, name: string): Outcome {
  const change = new Change(spec);
  const gone = familyOf(change.steps, name);
  bridge(change, change.step(name));
  change.nodes = change.nodes.filter((node) => !gone.has(nameOf(node)));
  if (gone.size > 1) change.notes.push(`The steps inside ${name} went with it: ${[...gone].slice(1).join(", ")}.`);

  for (const other of gone) {
    for (const step of change.steps.filter((it) => !gone.has(it.name))) {
      replaceIn(step.node, ["collect", "nodes"], other, []);
      if (replaceIn(step.node, ["effect", "requires"], other, []))
        change.notes.push(`${step.name} no longer requires the approval ${other}.`);
      if (revisedBy(step) === other) {
        delete fieldsOf(step.node[step.kind ?? ""]).revise;
        change.notes.push(`${step.name} can no longer send work back, which went to ${other}.`);
      }
    }
    for (const { where, source } of expressionsOf({ ...change.spec, nodes: change.nodes })) {
      if (renameIn(source, other, `${other}_`).source !== source) change.notes.push(`${where} still reads ${other}.`);
    }
  }
  return change.finish();
}

/** Moves a node to the end of a loop's body or, with "", of the workflow. */
export function move(spec: Fields, name: string, scope: string): Outcome {
  const change = new Change(spec);
  const step = change.step(name);
  if (step.scope === scope) return change.finish();
  if (familyOf(change.steps, name).has(scope)) throw new Refusal("A loop cannot be inside itself.");
  bridge(change, step);

  const { name: _name, inside: _inside, needs: _needs, independent: _independent, ...rest } = step.node;
  const node = { name, ...(scope ? { inside: scope } : {}), ...rest };
  const last = change.steps.findLast((it) => it.scope === scope);
  change.nodes = change.nodes.filter((it) => it !== step.node);
  insert(change, node, last?.name ?? scope);
  change.needs.set(name, []);
  if (last) follow(change, last, { ...step, node });
  return change.finish();
}

/** Puts a node in the list after `name` and all that it holds. */
function insert(change: Change, node: Fields, name: string) {
  const family = familyOf(change.steps, name);
  change.nodes.splice(change.nodes.findLastIndex((it) => family.has(nameOf(it))) + 1, 0, node);
}

/** Takes a node out of the paths through it. What only it led to is chosen in its place, and so stays conditional. */
function bridge(change: Change, { name, needs, choosers }: Step) {
  const before = (step: Step) => [...new Set([...step.needs, ...step.choosers])];
  const followers = change.steps.filter((it) => before(it).includes(name));
  const heirs = followers.filter((it) => before(it).length === 1).map((it) => it.name);
  for (const follower of followers) {
    change.needs.set(follower.name, [...new Set([...follower.needs, name])]);
    change.replaceNeed(follower.name, name, needs);
  }
  for (const { node } of choosers.map((it) => change.step(it))) {
    for (const list of choiceLists(node)) replaceIn(node, list, name, heirs);
  }
}
