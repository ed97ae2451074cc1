/** What a Decision on a node leads to, by the plan that its run is pinned to. */

import type { GraphNode } from "../api/types";
import { hasInside } from "../graph/kinds";
import { declarationOf } from "../run/paths";

interface Sequels {
  /** The nodes that need it, and the effects that require it. */
  next: GraphNode[];
  /** The names of the nodes that it may choose. */
  choices: string[];
  /** The node that it may send the work back to. */
  revised?: string;
}

export function sequelsOf(graph: GraphNode[], path: string): Sequels {
  const { node, siblings } = declarationOf(graph, path);
  const nodes = siblings.flatMap(withBody);
  const edges = nodes.flatMap((it) => it.edges ?? []).filter(({ from }) => from === node?.name);
  const ends = (...kinds: string[]) => edges.filter(({ kind }) => kinds.includes(kind)).map(({ to }) => to);
  const next = new Set(ends("need", "gate"));
  return { next: nodes.filter(({ name }) => next.has(name)), choices: ends("choice"), revised: ends("revise")[0] };
}

/** A subworkflow's nodes have names of their own, so they are left out. */
function withBody(node: GraphNode): GraphNode[] {
  return [node, ...(hasInside(node.kind) ? (node.members ?? []).flatMap(withBody) : [])];
}
