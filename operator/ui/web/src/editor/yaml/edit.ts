import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isScalar,
  type Node,
  type Pair,
  Scalar,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { isObject } from "../../form/schema";
import { keepingAnchors } from "./anchors";
import { reprint } from "./spelling";
import { dataOf, dressedLike, plain } from "./text";
import { type Fields, fieldsOf, keysOf, nameOf, type Path, same, valueAt } from "./value";

/**
 * The text with `value` at `path`, or with nothing there if it is undefined. Only what differs is touched, so comments,
 * anchors and styles stay. Aliases outside `path` follow their anchor; those inside it get what `value` says.
 */
export function edited(text: string, path: Path, value: unknown): string {
  const source = plain(text);
  const result = reprint(source, (document) => new Editor(document).put(path, value));
  return result === source ? text : dressedLike(text, result);
}

class Editor {
  private data: unknown;

  constructor(private readonly document: Document) {
    this.data = dataOf(document);
  }

  put(path: Path, value: unknown, after?: string) {
    const old = valueAt(this.data, path);
    if (same(old, value)) return;
    if (isObject(value) && (isObject(old) || path.length === 0)) this.putFields(path, fieldsOf(old), value);
    else if (Array.isArray(value) && Array.isArray(old)) this.putItems(path, old, value);
    else if (value === undefined) this.remove(path);
    else this.change(() => this.replace(path, value, after));
  }

  private putFields(path: Path, old: Fields, fields: Fields) {
    const onlyIn = (a: Fields, b: Fields) => Object.keys(a).filter((key) => valueAt(b, [key]) === undefined);
    const [[gone], [come]] = [onlyIn(old, fields), onlyIn(fields, old)];
    if (gone !== undefined && come !== undefined && same(old[gone], fields[come])) {
      this.change(() => {
        const key = pairOf(this.open(path) as YAMLMap, gone)?.key;
        if (isScalar(key)) key.value = come;
      });
    }
    const keys = keysOf(fields, old);
    keys.forEach((key, at) => this.put([...path, key], valueAt(fields, [key]), keys[at - 1]));
  }

  /** An item keeps its node if it is unchanged, or else has its name, or else its place. */
  private putItems(path: Path, old: unknown[], items: unknown[]) {
    const free = new Set(old.keys());
    const sources: (number | undefined)[] = items.map(() => undefined);
    const likenesses = [
      (from: number, to: number) => from === to && same(old[from], items[to]),
      (from: number, to: number) => nameOf(old[from]) !== "" && nameOf(old[from]) === nameOf(items[to]),
      (from: number, to: number) => same(old[from], items[to]),
      (from: number, to: number) => from === to,
    ];
    for (const alike of likenesses) {
      for (const to of items.keys()) {
        sources[to] ??= [...free].find((from) => alike(from, to));
        free.delete(sources[to] ?? -1);
      }
    }
    if (!same(sources, [...old.keys()])) {
      this.change(() => {
        const list = this.open(path) as YAMLSeq;
        if (list.items.length === 0) list.flow = items.every(isWord);
        list.items = sources.map((from, to) => (from === undefined ? this.create(items[to]) : list.items[from]));
      });
    }
    items.forEach((item, at) => this.put([...path, at], item));
  }

  private remove(path: Path) {
    const [outer, last] = [path.slice(0, -1), path.at(-1)];
    this.change(() => {
      const parent = this.open(outer);
      parent.delete(isMap(parent) ? pairOf(parent, last)?.key : last);
    });
    // What a merge key (`<<`) brings cannot be taken away, so the map gets the other fields as its own.
    if (typeof last === "number" || valueAt(this.data, path) === undefined) return;
    const fields = { ...fieldsOf(valueAt(this.data, outer)), [String(last)]: undefined };
    this.change(() => {
      const map = this.open(outer) as YAMLMap;
      map.items = map.items.filter(({ key }) => !isScalar(key) || typeof key.value !== "symbol");
    });
    this.put(outer, fields);
  }

  private replace(path: Path, value: unknown, after?: string) {
    const last = path.at(-1) ?? "";
    const parent = this.open(path.slice(0, -1), last);
    const node = childOf(parent, last);
    if (isScalar(node) && typeof value !== "object") {
      const type = styleFor(value, node.type);
      Object.assign(node, { value, type, source: undefined, format: undefined, tag: undefined, minFractionDigits: 0 });
    } else this.attach(parent, last, this.create(value), after);
  }

  /** The collection at `path`. On the way, what is missing is made, and an alias becomes a copy. */
  private open(path: Path, next?: string | number): YAMLMap | YAMLSeq {
    if (!isCollection(this.document.contents)) this.document.contents = this.create({});
    let parent = this.document.contents as YAMLMap | YAMLSeq;
    for (const [at, step] of path.entries()) {
      const seen = valueAt(this.data, path.slice(0, at + 1));
      const following = path[at + 1] ?? next;
      const isList = following === undefined ? Array.isArray(seen) : typeof following === "number";
      const fits = isList ? Array.isArray(seen) : isObject(seen);
      if (!fits || !isCollection(childOf(parent, step)))
        this.attach(parent, step, this.create(fits ? seen : isList ? [] : {}));
      parent = childOf(parent, step) as YAMLMap | YAMLSeq;
    }
    return parent;
  }

  private attach(parent: YAMLMap | YAMLSeq, step: string | number, node: Node, after?: string) {
    const old = childOf(parent, step);
    if (isNode(old)) Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore });
    if (!isMap(parent)) return parent.set(step, node);
    const pair = pairOf(parent, step);
    if (pair) return void (pair.value = node);
    if (parent.items.length === 0) parent.flow = false;
    const before = parent.items.indexOf(pairOf(parent, after) as Pair);
    parent.items.splice(before < 0 ? parent.items.length : before + 1, 0, this.document.createPair(step, node));
  }

  /** A list of words goes on one line, as people write it. */
  private create(value: unknown): Node {
    const node = this.document.createNode(value, { aliasDuplicateObjects: false });
    visit(node, { Seq: (_, list) => void (list.flow = list.items.every((it) => isScalar(it) && isWord(it.value))) });
    visit(node, { Scalar: (_, scalar) => void (scalar.type = styleFor(scalar.value)) });
    return node;
  }

  private change(change: () => void) {
    keepingAnchors(this.document, change);
    this.data = dataOf(this.document);
  }
}

/** The library chooses, but for folded text, and for leading white space, which its block styles can lose. */
function styleFor(value: unknown, old?: Scalar.Type): Scalar.Type | undefined {
  if (typeof value !== "string") return undefined;
  return /^\s/.test(value) ? Scalar.QUOTE_DOUBLE : old === Scalar.BLOCK_FOLDED ? old : undefined;
}

function isWord(value: unknown): boolean {
  return typeof value === "string" && /^\S{1,40}$/.test(value);
}

function pairOf(map: YAMLMap, key: unknown): Pair | undefined {
  return key === undefined
    ? undefined
    : map.items.find((it) => isScalar(it.key) && String(it.key.value) === String(key));
}

function childOf(parent: YAMLMap | YAMLSeq, step: string | number): unknown {
  return isMap(parent) ? pairOf(parent, step)?.value : parent.get(step, true);
}
