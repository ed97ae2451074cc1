import { stringify } from "yaml";
import type { Difference } from "../yaml/compare";

interface Props {
  differences: Difference[];
  before: string;
  after: string;
}

export function Differences({ differences, before, after }: Props) {
  return (
    <table className="differences">
      <thead>
        <tr>
          <th scope="col">Field</th>
          <th scope="col">{before}</th>
          <th scope="col">{after}</th>
        </tr>
      </thead>
      <tbody>
        {differences.map((it) => (
          <tr key={it.field}>
            <th scope="row" className="mono">
              {it.field}
            </th>
            <Side tone="bad" value={it.before} />
            <Side tone="good" value={it.after} />
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Side({ tone, value }: { tone: string; value: unknown }) {
  if (value === undefined) return <td className="muted">Not set</td>;
  return (
    <td data-tone={tone} className="prose">
      {typeof value === "string" ? value : stringify(value, { lineWidth: 0 }).trimEnd()}
    </td>
  );
}
