import { type Document, isMap, isNode, LineCounter, parseAllDocuments, parseDocument } from "yaml";
import { isObject } from "../../form/schema";
import type { Fields, Path } from "./value";

const BOM = "\uFEFF";

/** Kubernetes takes no larger object. */
export const MAX_BYTES = 1 << 20;

/** The text with no byte order mark and with LF, which is how it is edited and checked. */
export function plain(text: string): string {
  return text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}

/** Gives plain text the byte order mark and the line ends of `model`. */
export function dressedLike(model: string, text: string): string {
  return (model.startsWith(BOM) ? BOM : "") + (model.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text);
}

/** kubectl reads YAML 1.1, so `compat` has a text such as `no` written in quotes. */
export function parse(text: string, lineCounter?: LineCounter): Document {
  return parseDocument(text, { merge: true, compat: "yaml-1.1", prettyErrors: false, logLevel: "error", lineCounter });
}

/** A tree with no shared parts. It throws if aliases form a cycle, or multiply without bound. */
export function dataOf(document: Document): unknown {
  return JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: 10_000 })));
}

/** Either a manifest with its document, or why there is none. */
export interface Reading {
  manifest?: Fields;
  document?: Document;
  flaw?: string;
}

export function read(text: string): Reading {
  if (text.length > MAX_BYTES) return { flaw: "It is larger than 1 MiB." };
  try {
    const lines = new LineCounter();
    const document = parse(plain(text), lines);
    const [error] = document.errors;
    if (error?.code === "MULTIPLE_DOCS") return { flaw: "It holds several documents, and the editor takes one." };
    if (error) return { flaw: `Line ${lines.linePos(error.pos[0]).line}: ${error.message}.` };
    const manifest = dataOf(document) ?? {};
    return isObject(manifest)
      ? { manifest, document }
      : { flaw: "A manifest is a map, with apiVersion, kind, metadata and spec." };
  } catch (error) {
    return { flaw: `Its aliases or its nesting cannot be followed: ${(error as Error).message.split("\n")[0]}.` };
  }
}

/** Where the value at `path` begins and ends in the plain text. */
export function rangeOf(document: Document, path: Path): [number, number] | undefined {
  const node = document.getIn(path, true);
  return isNode(node) && node.range ? [node.range[0], node.range[1]] : undefined;
}

/** The documents of one kind in a file. A file with a single document is taken whole, even if it does not parse. */
export function documentsOf(file: string, kind: string): string[] {
  const text = plain(file);
  const documents = parseAllDocuments(text, { logLevel: "error" });
  const kindOf = (document: Document) => (isMap(document.contents) ? document.get("kind") : undefined);
  if (documents.length === 1) return documents.every((it) => (kindOf(it) ?? kind) === kind) ? [file] : [];
  return documents.flatMap((document, at) => {
    const source = text.slice(documents[at - 1]?.range[2] ?? 0, document.range[2]).replace(/^---\n/, "");
    return kindOf(document) === kind ? [dressedLike(file, source)] : [];
  });
}
