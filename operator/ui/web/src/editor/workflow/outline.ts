import type { Link } from "../../graph/layout";
import { type Fields, fieldsOf, itemsOf, nameOf, type Path, textOf, valueAt, wordsOf } from "../yaml/value";

export const KINDS = [
  "task",
  "prompt",
  "agent",
  "branch",
  "loop",
  "join",
  "fuse",
  "approval",
  "supervisor",
  "subworkflow",
  "delay",
  "wait",
  "collect",
  "effect",
  "program",
] as const;

export type Kind = (typeof KINDS)[number];

/** A node, and its place in the graph. The engine draws only a workflow that compiles, and a draft seldom does. */
export interface Step {
  name: string;
  index: number;
  kind?: Kind;
  node: Fields;
  /** Its loop, or "" at the top level. */
  scope: string;
  /** Those that it lists, or else the node before it. Its choosers come on top of these. */
  needs: string[];
  choosers: string[];
}

export function outline(spec: Fields): Step[] {
  const nodes = itemsOf(spec.nodes).map(fieldsOf);
  const choices = nodes.map((node) => ({ by: nameOf(node), among: choicesOf(node) }));
  const programs = new Set(nodes.filter((node) => "program" in node).map(nameOf));
  const last = new Map<string, string>();
  return nodes.map((node, index) => {
    const [name, scope] = [nameOf(node), textOf(node.inside)];
    const choosers = choices.filter(({ among }) => among.includes(name)).map(({ by }) => by);
    const previous =
      node.independent === true || programs.has(scope) || choosers.length > 0 ? undefined : last.get(scope);
    last.set(scope, name);
    const needs = Array.isArray(node.needs) ? wordsOf(node.needs) : previous ? [previous] : [];
    return { name, index, kind: KINDS.find((kind) => kind in node), node, scope, needs, choosers };
  });
}

/** Where a node lists the nodes that it may choose. */
export function choiceLists(node: Fields): Path[] {
  const cases = itemsOf(valueAt(node, ["branch", "cases"])).map((_, at) => ["branch", "cases", at, "to"]);
  return [...cases, ["branch", "default"], ["supervisor", "choose"]];
}

function choicesOf(node: Fields): string[] {
  return choiceLists(node).flatMap((path) => wordsOf(valueAt(node, path)));
}

export function revisedBy({ node, kind }: Step): string {
  return textOf(valueAt(node, [kind ?? "", "revise", "to"]));
}

function gatesOf({ node }: Step): string[] {
  return wordsOf(valueAt(node, ["effect", "requires"]));
}

/** One link for each pair of nodes: a choice or a gate says more than the need that comes with it. */
export function linksOf(steps: Step[]): Link[] {
  return steps.flatMap((step) => {
    const [to, gates, revised] = [step.name, gatesOf(step), revisedBy(step)];
    const links = [...new Set([...step.needs, ...step.choosers, ...gates])].map((from): Link => ({
      from,
      to,
      kind: step.choosers.includes(from) ? "choice" : gates.includes(from) ? "gate" : "need",
    }));
    return revised ? [...links, { from: to, to: revised, kind: "revise" }] : links;
  });
}

/** All that must end before `name` starts. */
export function upstreamOf(steps: Step[], name: string): Set<string> {
  const found = reach(name, (at) =>
    steps.filter((it) => it.name === at).flatMap((it) => [...it.needs, ...it.choosers]),
  );
  found.delete(name);
  return found;
}

/** The node, and if it is a loop, all that it holds at any depth. */
export function familyOf(steps: Step[], name: string): Set<string> {
  return reach(name, (at) => steps.filter((it) => it.scope === at).map((it) => it.name));
}

function reach(start: string, next: (name: string) => string[]): Set<string> {
  const found = new Set([start]);
  for (const name of found) for (const other of next(name)) found.add(other);
  return found;
}
