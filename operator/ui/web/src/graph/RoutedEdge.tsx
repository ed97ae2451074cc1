import { BaseEdge, type Edge, type EdgeProps } from "@xyflow/react";
import type { Point } from "./layout";

export type Routed = Edge<{ points: Point[] }, "routed">;

const CORNER = 16;

/** Follows the layout's own route, which goes around the boxes in its way. */
export function RoutedEdge({ data, markerEnd }: EdgeProps<Routed>) {
  return <BaseEdge path={rounded(data?.points ?? [])} markerEnd={markerEnd} />;
}

function rounded(points: Point[]): string {
  const steps = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${point.x},${point.y}`;
    return `L${towards(point, before)} Q${point.x},${point.y} ${towards(point, after)}`;
  });
  return steps.join(" ");
}

/** Where a corner's curve begins, on the way to its neighbour. */
function towards(corner: Point, other: Point): string {
  const [dx, dy] = [other.x - corner.x, other.y - corner.y];
  const share = Math.min(0.5, CORNER / Math.hypot(dx, dy));
  return `${corner.x + dx * share},${corner.y + dy * share}`;
}
