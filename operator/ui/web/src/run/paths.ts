/** Paths of instances: `review`, `each[2].review`, `verify.test`, and `build:repair` for work on a node's behalf. */

import type { GraphNode } from "../api/types";

/** Each loop or subworkflow around an instance, outermost first, with the iteration that holds it. */
export function containersOf(path: string): [path: string, iteration: number][] {
  return [...path.matchAll(/(?:\[(\d+)\])?\./g)].map((step) => [path.slice(0, step.index), Number(step[1] ?? 0)]);
}

/** The node that a helper works for. */
export function ownerOf(path: string): string | undefined {
  return path.includes(":") ? path.slice(0, path.indexOf(":")) : undefined;
}

/** The node of the plan that an instance is of, and the nodes of its scope. */
export function declarationOf(graph: GraphNode[], path: string): { node?: GraphNode; siblings: GraphNode[] } {
  let found: { node?: GraphNode; siblings: GraphNode[] } = { siblings: [] };
  let scope = graph;
  for (const step of path.split(".")) {
    found = { node: scope.find(({ name }) => name === step.replace(/\[\d+\]$/, "")), siblings: scope };
    scope = found.node?.members ?? [];
  }
  return found;
}
