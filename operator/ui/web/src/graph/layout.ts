import { Graph, layout as dagre } from "@dagrejs/dagre";

export const BOX = { width: 200, height: 52 };
const PADDING = 16;
const LANE = 24;
/** Links slope between two rows, since level ones would merge into one line. */
const SLOPE = 8;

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
  const graph = new Graph({ multigraph: true }).setGraph({ nodesep: 20, ranksep: 52, edgesep: 16 });
  for (const { id, inside } of parts) graph.setNode(id, inside ? around(inside) : { ...BOX });

  const drawn = links.filter(({ from, to }) => from !== to && graph.hasNode(from) && graph.hasNode(to));
  const [onward, back] = [drawn.filter((it) => it.kind !== "revise"), drawn.filter((it) => it.kind === "revise")];
  // Dagre puts the targets of later edges further left.
  for (const { from, to, kind } of onward.toReversed()) graph.setEdge(from, to, {}, kind);
  dagre(graph);

  const { width: right, height: bottom } = graph.graph();
  const routes = [
    ...onward.map((it) => ({
      ...it,
      points: descent(graph.node(it.from), graph.node(it.to), graph.edge(it.from, it.to, it.kind).points),
    })),
    ...back.map((it, lane) => ({
      ...it,
      points: detour(graph.node(it.from), graph.node(it.to), right + LANE * (lane + 1)),
    })),
  ];
  const drawing: Drawing<T> = { boxes: [], routes, width: right + LANE * back.length, height: bottom };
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

/** A box as dagre places it, by its centre. */
type Centred = Point & { width: number; height: number };

/** From the bottom of one box to the top of another. Dagre's points lie by turns between two rows and in one. */
function descent(from: Centred, to: Centred, via: Point[]): Point[] {
  const gaps = via.filter((_, index) => index % 2 === 1);
  const columns = [
    from.x,
    ...via
      .slice(1, -1)
      .filter((_, index) => index % 2 === 1)
      .map(({ x }) => x),
    to.x,
  ];
  const turns = gaps.flatMap(({ y }, index) =>
    columns.slice(index, index + 2).map((x, end) => ({ x, y: y + (end ? SLOPE : -SLOPE) })),
  );
  return [{ x: from.x, y: from.y + from.height / 2 }, ...turns, { x: to.x, y: to.y - to.height / 2 }];
}

/** Work that is sent back goes up a lane of its own, and so does not bend the way forward. */
function detour(from: Centred, to: Centred, x: number): Point[] {
  const side = (box: Centred) => ({ x: box.x + box.width / 2, y: box.y - (box.height - BOX.height) / 2 });
  return [side(from), { ...side(from), x }, { ...side(to), x }, side(to)];
}

function embed<T>(outer: Drawing<T>, inner: Drawing<T>, at: Point) {
  const moved = ({ x, y }: Point) => ({ x: x + at.x, y: y + at.y });
  outer.boxes.push(...inner.boxes.map((box) => ({ ...box, ...moved(box), depth: box.depth + 1 })));
  outer.routes.push(...inner.routes.map((route) => ({ ...route, points: route.points.map(moved) })));
}
