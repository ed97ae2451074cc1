import { Graph, layout as dagre } from "@dagrejs/dagre";

export const BOX = { width: 216, height: 52 };
const PADDING = 16;

export interface Point {
  x: number;
  y: number;
}

export type LinkKind = "need" | "choice" | "gate" | "revise";

export interface Link {
  from: string;
  to: string;
  kind: LinkKind;
}

/** Boxes, and the links between them. A link to a box that is not among them is not drawn. */
export interface Scope<T> {
  boxes: Box<T>[];
  links: Link[];
}

export interface Box<T> {
  id: string;
  data: T;
  /** What it holds, if it is open. */
  inner?: Scope<T>;
}

export interface Placed<T> extends Point {
  id: string;
  data: T;
  width: number;
  height: number;
  depth: number;
  open: boolean;
}

export interface Route extends Link {
  points: Point[];
}

/** All positions count from the drawing's corner, and a box comes before those that it holds. */
export interface Drawing<T> {
  boxes: Placed<T>[];
  routes: Route[];
  width: number;
  height: number;
}

/** Lays a scope out from top to bottom, innermost scopes first, so that each open box is as large as what it holds. */
export function layout<T>({ boxes, links }: Scope<T>): Drawing<T> {
  if (boxes.length === 0) return { boxes: [], routes: [], width: 0, height: 0 };
  const parts = boxes.map((box) => ({ ...box, inside: box.inner && layout(box.inner) }));
  const graph = new Graph({ multigraph: true }).setGraph({ nodesep: 24, ranksep: 36, edgesep: 16 });
  for (const { id, inside } of parts) graph.setNode(id, inside ? around(inside) : { ...BOX });

  const drawn = links.filter(({ from, to }) => from !== to && graph.hasNode(from) && graph.hasNode(to));
  for (const link of drawn) graph.setEdge(downwards(link), { weight: link.kind === "revise" ? 1 : 4 });
  dagre(graph);

  const routes = drawn.map((link) => {
    const points: Point[] = graph.edge(downwards(link)).points;
    return { ...link, points: link.kind === "revise" ? points.toReversed() : points };
  });
  const drawing: Drawing<T> = { boxes: [], routes, width: graph.graph().width, height: graph.graph().height };
  for (const { id, data, inside } of parts) {
    const { x, y, width, height } = graph.node(id);
    const corner = { x: x - width / 2, y: y - height / 2 };
    drawing.boxes.push({ id, data, ...corner, width, height, depth: 0, open: Boolean(inside) });
    if (inside) embed(drawing, inside, { x: x - inside.width / 2, y: corner.y + BOX.height + PADDING });
  }
  return drawing;
}

/** An open box has room for the controls in its heading. */
function around({ width, height }: Drawing<unknown>) {
  return { width: Math.max(width + 2 * PADDING, 340), height: BOX.height + height + 2 * PADDING };
}

/** Work that is sent back must not pull its target below the gate. */
function downwards({ from, to, kind }: Link) {
  return kind === "revise" ? { v: to, w: from, name: kind } : { v: from, w: to, name: kind };
}

function embed<T>(outer: Drawing<T>, inner: Drawing<T>, at: Point) {
  const moved = ({ x, y }: Point) => ({ x: x + at.x, y: y + at.y });
  outer.boxes.push(...inner.boxes.map((box) => ({ ...box, ...moved(box), depth: box.depth + 1 })));
  outer.routes.push(...inner.routes.map((route) => ({ ...route, points: route.points.map(moved) })));
}
