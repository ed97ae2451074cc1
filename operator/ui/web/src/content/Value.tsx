import { Capped } from "../components/Capped";
import { Facts } from "../components/Facts";
import { isObject } from "../form/schema";

const MAX_DEPTH = 32;

export function Code({ text }: { text: string }) {
  return (
    <pre className="code" tabIndex={0}>
      {text}
    </pre>
  );
}

/** A JSON value for people: an object's fields by name, text as it is, and anything deeper as JSON. */
export function Value({ value }: { value: unknown }) {
  if (!isObject(value) || Object.keys(value).length === 0) return <Leaf value={value} />;
  return (
    <Capped items={Object.entries(value)} step={100}>
      {(fields) => (
        <Facts facts={Object.fromEntries(fields.map(([name, it]) => [name, <Leaf key={name} value={it} />]))} />
      )}
    </Capped>
  );
}

function Leaf({ value }: { value: unknown }) {
  if (typeof value === "string" && value)
    return value.length > 1000 ? <Code text={value} /> : <span className="prose">{value}</span>;
  const line = JSON.stringify(value) ?? "";
  return line.length <= 60 ? <code>{line}</code> : <Code text={JSON.stringify(value, null, 2)} />;
}

/** The value of a text, unless it is not JSON or is nested too deeply to be printed again. */
export function parsed(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return fits(value, MAX_DEPTH) ? value : undefined;
  } catch {
    return undefined;
  }
}

function fits(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((it) => fits(it, depth - 1));
}
