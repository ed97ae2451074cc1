import type { GraphNode } from "../api/types";
import { hasInside } from "../graph/kinds";
import type { Box, Link, Scope } from "../graph/layout";
import type { Instances } from "./live";
import { ownerOf } from "./paths";

/** What a box of a run's graph stands for. Its status is looked up as it is drawn, so that a change needs no layout. */
export interface Step {
  name: string;
  kind: string;
  note?: string;
  holds: boolean;
  iteration?: number;
}

/** For a loop or a subworkflow, the iteration that is shown, or that it is closed. */
export type Folds = ReadonlyMap<string, number | "closed">;

/** The boxes of a run. An open loop shows one iteration, so the drawing stays the size of the plan. */
export function scopeOf(graph: GraphNode[], instances: Instances, folds: Folds): Scope<Step> {
  const helpers = new Map<string, string[]>();
  for (const path of instances.keys()) {
    const owner = ownerOf(path);
    if (owner) helpers.set(owner, [...(helpers.get(owner) ?? []), path]);
  }

  function box({ name, kind, notes, members = [] }: GraphNode, prefix: string): Box<Step> {
    const id = prefix + name;
    const data = { name, kind, note: notes[0], holds: members.length > 0 };
    const latest = Math.max(0, (instances.get(id)?.iterations?.started ?? 0) - 1);
    const fold = folds.get(id) ?? (hasInside(kind) ? latest : "closed");
    if (!data.holds || fold === "closed") return { id, data };
    if (!hasInside(kind)) return { id, data, inner: scope(members, `${id}.`) };
    const call = `${id}[${fold}]`;
    const sleeps = (helpers.get(call) ?? []).map((path) => ({
      id: path,
      data: { name: "sleep", kind: "delay", holds: false },
    }));
    const inner = scope(members, `${call}.`);
    return { id, data: { ...data, iteration: fold }, inner: { ...inner, boxes: [...inner.boxes, ...sleeps] } };
  }

  function scope(nodes: GraphNode[], prefix: string): Scope<Step> {
    const declared = nodes.map((node) => box(node, prefix));
    const helping = declared.flatMap(({ id }) =>
      (helpers.get(id) ?? []).map((to): Link => ({ from: id, to, kind: "choice" })),
    );
    const edges = nodes.flatMap((node) => node.edges ?? []);
    return {
      boxes: [...declared, ...helping.map(({ to }) => undeclared(to, prefix))],
      links: [...edges.map(({ from, to, kind }) => ({ from: prefix + from, to: prefix + to, kind })), ...helping],
    };
  }

  // A role that runs alone declares no nodes.
  return graph.length > 0
    ? scope(graph, "")
    : { boxes: [...instances.keys()].map((id) => undeclared(id, "")), links: [] };
}

function undeclared(id: string, prefix: string): Box<Step> {
  return { id, data: { name: id.slice(prefix.length), kind: "agent", holds: false } };
}
