import { BaseEdge, type Edge, type EdgeProps } from "@xyflow/react";
import type { Point } from "./layout";

export type Routed = Edge<{ points: Point[] }, "routed">;

/** Follows the layout's own route, which goes around the boxes in its way. */
export function RoutedEdge({ data, markerEnd }: EdgeProps<Routed>) {
  return <BaseEdge path={curve(data?.points ?? [])} markerEnd={markerEnd} />;
}

/** Rounds each corner, from the middle of one stretch to the middle of the next. */
function curve(points: Point[]): string {
  const steps = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0) return `M${x},${y}`;
    return next ? `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}` : `L${x},${y}`;
  });
  return steps.join(" ");
}
