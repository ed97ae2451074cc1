import type { Supervision } from "../api/types";
import { Badge } from "../components/Badge";
import { Ago } from "../components/Time";
import { useWatched } from "./context";

export function SupervisionHistory({ moves }: { moves: Supervision[] }) {
  const { select } = useWatched();
  return (
    <ol className="plain divided">
      {moves.map(({ node, role, move, reason, time }, index) => (
        <li key={index} className="stack tight">
          <div className="row wrap">
            <Badge>{move}</Badge>
            <span className="grow">
              {role} at{" "}
              <button type="button" className="name" onClick={() => select(node)}>
                {node}
              </button>
            </span>
            <span className="muted small">
              <Ago time={time} />
            </span>
          </div>
          <p className="prose">{reason}</p>
        </li>
      ))}
    </ol>
  );
}
