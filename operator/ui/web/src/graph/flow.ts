import { MarkerType, type Node } from "@xyflow/react";
import type { Drawing } from "./layout";
import type { Routed } from "./RoutedEdge";

/** A box of a drawing, as React Flow takes it. Give `Canvas` a component for the type `box`. */
export type BoxNode<T> = Node<{ box: T; open: boolean }, "box">;

export function flowNodes<T>({ boxes }: Drawing<T>): BoxNode<T>[] {
  return boxes.map(({ id, x, y, width, height, depth, data, open }) => ({
    id,
    type: "box",
    position: { x, y },
    width,
    height,
    measured: { width, height },
    zIndex: 2 * depth + 1,
    data: { box: data, open },
  }));
}

export function flowEdges({ boxes, routes }: Drawing<unknown>): Routed[] {
  const depths = new Map(boxes.map(({ id, depth }) => [id, depth]));
  return routes.map(({ from, to, kind, points }) => ({
    id: `${from} ${kind} ${to}`,
    type: "routed",
    source: from,
    target: to,
    className: `link-${kind}`,
    ariaLabel: {
      need: `${to} needs ${from}`,
      choice: `${from} may choose ${to}`,
      gate: `${to} requires ${from}`,
      revise: `${from} may send work back to ${to}`,
    }[kind],
    // Above the box that holds it, and below the boxes that it joins.
    zIndex: 2 * (depths.get(from) ?? 0),
    markerEnd: { type: MarkerType.ArrowClosed, width: 14, height: 14 },
    data: { points },
  }));
}
