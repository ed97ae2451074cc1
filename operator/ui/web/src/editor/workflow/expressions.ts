import { isObject } from "../../form/schema";
import { type Fields, fieldName, itemsOf, nameOf, type Path } from "../yaml/value";

const EXPRESSION = /^(when|until|over|by|\w+From)$/;
const MAPS_OF_EXPRESSIONS = ["with", "outputs"];
/** Their keys are the author's own, or their expressions see no nodes. */
const OPAQUE = ["schema", "inputSchema", "headers", "placement", "triggers"];

export interface Expression {
  /** Such as `review: with.note`. */
  where: string;
  source: string;
  replace: (source: string) => void;
}

/** Every expression of a spec that can read a node. */
export function expressionsOf(spec: Fields): Expression[] {
  const found: Expression[] = [];
  function search(value: unknown, owner: string, path: Path) {
    if (Array.isArray(value)) value.forEach((item, at) => search(item, owner, [...path, at]));
    if (!isObject(value)) return;
    const holdsExpressions = MAPS_OF_EXPRESSIONS.includes(String(path.at(-1)));
    for (const [key, source] of Object.entries(value)) {
      const isExpression = holdsExpressions || EXPRESSION.test(key) || (key === "verdict" && path.length === 0);
      if (typeof source === "string" && isExpression) {
        found.push({ where: `${owner}: ${fieldName([...path, key])}`, source, replace: (to) => (value[key] = to) });
      } else if (!OPAQUE.includes(key) && source !== spec.nodes) search(source, owner, [...path, key]);
    }
  }
  for (const node of itemsOf(spec.nodes)) search(node, nameOf(node), []);
  search(spec, "The workflow", []);
  return found;
}

const QUOTED = String.raw`"""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`;
/** A comment, a selection by index or by dot, or a text: in this order, nothing inside a text is taken for code. */
const TOKEN = new RegExp(String.raw`//.*|\[(\??)\s*(["'])([\w-]+)\2\s*\]|\.(\??)\s*([A-Za-z_]\w*)|${QUOTED}`, "g");
const RESERVED =
  "true false null in as break const continue else for function if import let loop package namespace return var void while";

/** CEL that selects a field, such as `.a` or `["a-b"]`. With the mark `?`, the field may be absent. */
export function selection(name: string, mark = ""): string {
  const isIdentifier = /^[A-Za-z_]\w*$/.test(name) && !RESERVED.split(" ").includes(name);
  return isIdentifier ? `.${mark}${name}` : `[${mark}${JSON.stringify(name)}]`;
}

/**
 * Renames a node in CEL, wherever what comes before its name is sure to hold nodes. `unsure` says that the name is also
 * there in a way that may mean the node: as text, or as a field of something that cannot be told.
 */
export function renameIn(expression: string, from: string, to: string): { source: string; unsure: boolean } {
  const holder = holderOfNodes(expression);
  let unsure = /(?<![.\w])(nodes|loops)\[\??\s*[^\s"'?]/.test(expression);
  const source = expression.replace(TOKEN, (token, _mark, _quote, index, dotMark, field, at: number) => {
    const before = expression.slice(0, at).trimEnd();
    if ((index ?? field ?? token.slice(1, -1)) !== from) return token;
    if (!(index ?? field) || !holder.test(before)) {
      unsure ||= !field || !isKnownNotToHoldNodes(before);
      return token;
    }
    return index ? token.replace(from, to) : selection(to, dotMark);
  });
  return { source, unsure };
}

const NODE = String.raw`(?:\.\??\w+|\[\??["'][\w-]+["']\])`;
/** A loop's own fields come straight after its name. After `outputs` or `input`, the same words are only data. */
const OF_LOOP = String.raw`(?<!\b(?:outputs|input|item)${NODE}*)\.\??`;

/** Matches code that ends in `nodes`, `loops` or one iteration of a loop. */
function holderOfNodes(expression: string): RegExp {
  const macro = new RegExp(String.raw`${OF_LOOP}results\s*\.(?:map|filter|all|exists|exists_one)\(\s*(\w+)\s*,`, "g");
  const variables = ["nodes", "loops", ...[...expression.matchAll(macro)].map((it) => it[1])];
  return new RegExp(
    String.raw`(?:(?<![.\w?])(?:${variables.join("|")})|${OF_LOOP}(?:last|previous|results\[[^\]]*\]))$`,
  );
}

function isKnownNotToHoldNodes(before: string): boolean {
  return new RegExp(
    String.raw`\b(?:(?:outputs|input|item|run|revision|object|event)${NODE}*|(?:nodes|loops)${NODE}|iteration)$`,
  ).test(before);
}
