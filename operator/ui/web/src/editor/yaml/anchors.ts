import { type Alias, type Document, isAlias, isCollection, isNode, type Node, visit } from "yaml";
import type { Path } from "./value";

/** Runs `change`. If it takes away an anchor that is still in use, the value moves to the first use that is left. */
export function keepingAnchors(document: Document, change: () => void) {
  const targets = new Map<Alias, Node | undefined>();
  eachAlias(document, (alias, target) => void targets.set(alias, target));
  change();
  eachAlias(document, (alias, target) => {
    const meant = targets.get(alias);
    if (!meant || meant === target) return undefined;
    return Object.assign(meant, { comment: alias.comment ?? meant.comment, commentBefore: alias.commentBefore });
  });
}

function eachAlias(document: Document, replace: (alias: Alias, target: Node | undefined) => Node | undefined) {
  const anchors = new Map<string, Node>();
  visit(document, {
    Node(_, node) {
      if (isAlias(node)) return replace(node, anchors.get(node.source));
      if (node.anchor) anchors.set(node.anchor, node);
      return undefined;
    },
  });
}

/** What to tell someone who is about to edit a value that is an anchor or an alias. */
export function sharingAt(document: Document, path: Path): string | undefined {
  const node = isCollection(document.contents) ? document.getIn(path, true) : undefined;
  if (isAlias(node)) return `Comes from &${node.source}. An edit here makes a copy.`;
  return isNode(node) && node.anchor ? `An edit here also changes each *${node.anchor}.` : undefined;
}
