import { diffArrays } from "diff";
import type { Document } from "yaml";
import { dataOf, parse, read } from "./text";
import { same } from "./value";

/** Past this many differing lines, a comparison would take long enough to be felt while typing. */
const limits = { maxEditLength: 2000 };

/**
 * Runs `change` on the document of `text`, and writes it out again.
 *
 * The library respells what it prints: it refolds long text and evens out spaces. So that a diff in git shows only the
 * edit, the lines that the edit left alone get their own spelling back.
 */
export function reprint(text: string, change: (document: Document) => void): string {
  const style = styleOf(text);
  const document = parse(text);
  const before = document.toString(style);
  change(document);
  const after = document.toString(style);
  if (after === before) return text;

  const respelled = respell(text.split("\n"), before.split("\n"), after.split("\n")).join("\n");
  if (respelled === after) return after;
  // A line that keeps its own indent may no longer fit the edited ones around it.
  return same(read(respelled).manifest, dataOf(document)) ? respelled : after;
}

function styleOf(text: string) {
  const list = /^( *)[\w-]+:\n(?: *(?:#.*)?\n)*( *)- /m.exec(text);
  return {
    lineWidth: 0,
    indent: /^[\w-]+:\n( +)\w/m.exec(text)?.[1]?.length ?? 2,
    indentSeq: !list || list[1] !== list[2],
    flowCollectionPadding: /: \{ \w/.test(text),
  };
}

function respell(original: string[], before: string[], after: string[]): string[] {
  const spellings = spellingsOf(original, before);
  const lines: string[] = [];
  let at = 0;
  for (const { added, removed, value } of diffArrays(before, after, limits) ?? [
    { added: true, removed: false, value: after },
  ]) {
    if (added) lines.push(...value);
    else if (removed) at += value.length;
    else {
      for (const end = at + value.length; at < end;) {
        const spelling = spellings.get(at);
        const replaced = spelling && at + spelling.replaces <= end ? spelling : { lines: [], replaces: 0 };
        lines.push(...replaced.lines, ...(replaced.replaces === 0 ? before.slice(at, at + 1) : []));
        at += Math.max(replaced.replaces, 1);
      }
    }
  }
  return lines;
}

/** By the printed line at which they start: the author's lines, and how many printed ones they stand for. */
function spellingsOf(original: string[], printed: string[]) {
  const spellings = new Map<number, { lines: string[]; replaces: number }>();
  let start = 0;
  let at = 0;
  for (const { added, removed, value } of diffArrays(printed, original, limits) ?? []) {
    if (!added) at += value.length;
    if (added || removed) {
      const lines = added ? value : (spellings.get(start)?.lines ?? []);
      spellings.set(start, { lines, replaces: at - start });
    } else start = at;
  }
  return spellings;
}
