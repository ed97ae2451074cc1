import { type Fields, fieldsOf, itemsOf, nameOf, same, textOf } from "../editor/yaml/value";

export type Standing = "catalog" | "edited" | "own" | "removed";

export interface Row {
  name: string;
  opinion: Fields;
  /** Its place in the role, unless it has been removed. */
  index?: number;
  original?: Fields;
  standing: Standing;
}

/** A role's opinions, and then those of the catalog's that it has dropped. */
export function rowsOf(opinions: unknown, originals: unknown): Row[] {
  const [own, theirs] = [listOf(opinions), listOf(originals)];
  const rows = own.map((opinion, index): Row => {
    const original = named(theirs, nameOf(opinion));
    const standing = !original ? "own" : sameWords(opinion, original) ? "catalog" : "edited";
    return { name: nameOf(opinion), opinion, index, original, standing };
  });
  const dropped = theirs.filter((it) => !named(own, nameOf(it)));
  return [...rows, ...dropped.map((it): Row => ({ name: nameOf(it), opinion: it, original: it, standing: "removed" }))];
}

/** The prompt says whose an opinion is, so new words make it the team's, unless they have named an origin. */
export function reworded({ opinion, original }: Row, words: { title?: string; guidance?: string }): Fields {
  const next = { ...opinion, ...words };
  if (!original || !["", "catalog", "org"].includes(textOf(opinion.origin))) return next;
  return { ...next, origin: sameWords(next, original) ? "catalog" : "org" };
}

/** The opinions with one as the catalog has it. One that the catalog does not have goes. */
export function reset(opinions: unknown, originals: unknown, { index, original, opinion, name }: Row): Fields[] {
  const own = listOf(opinions);
  if (!original) return own.filter((_, at) => at !== index);
  if (index !== undefined)
    return own.with(index, { originDigest: opinion.originDigest, ...original, origin: "catalog" });
  return own.toSpliced(
    listOf(originals).findIndex((it) => nameOf(it) === name),
    0,
    original,
  );
}

/** The opinions with a new one, named after its title. */
export function added(opinions: unknown, originals: unknown, title: string, guidance: string): Fields[] {
  const taken = new Set(rowsOf(opinions, originals).map(({ name }) => name));
  const words = title
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\p{M}/gu, "")
    .match(/[a-z][a-z0-9]*/g);
  const stem = words?.join("-").slice(0, 40).replace(/-$/, "") ?? "opinion";
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}-${number}`;
  return [...listOf(opinions), { name, title, guidance, origin: "org" }];
}

/** A spec without what only records whose an opinion is, for comparing it with the catalog's. */
export function comparable(spec: Fields): Fields {
  const opinions = listOf(spec.opinions).map(({ origin: _origin, originDigest: _digest, ...rest }) => rest);
  return { ...spec, opinions };
}

const listOf = (value: unknown) => itemsOf(value).map(fieldsOf);
const named = (list: Fields[], name: string) => list.find((it) => nameOf(it) === name);
const sameWords = (a: Fields, b: Fields) => same([a.title, a.guidance], [b.title, b.guidance]);
