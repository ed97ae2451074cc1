import { useMemo } from "react";
import type { NodeStatus, Phase } from "../../api/types";
import { Capped } from "../../components/Capped";
import { phases } from "../../components/Phase";
import { useWatched } from "../context";
import type { Instances } from "../live";

/** An iteration is shown by the instance in it whose phase comes first here. */
const telling: Phase[] = [
  "DeadLettered",
  "AwaitingApproval",
  "Failed",
  "Running",
  "Cancelled",
  "Queued",
  "Succeeded",
  "Skipped",
];

function iterationsOf(loop: string, instances: Instances): [number, NodeStatus][] {
  const found = new Map<number, NodeStatus>();
  for (const node of instances.values()) {
    if (!node.name.startsWith(`${loop}[`)) continue;
    const index = Number.parseInt(node.name.slice(loop.length + 1));
    const other = found.get(index);
    if (!other || telling.indexOf(node.phase) < telling.indexOf(other.phase)) found.set(index, node);
  }
  return [...found].toSorted(([a], [b]) => a - b);
}

/** A cell for each iteration of a loop, which opens it. */
export function Iterations({ loop }: { loop: string }) {
  const { instances, select } = useWatched();
  const iterations = useMemo(() => iterationsOf(loop, instances), [loop, instances]);
  return (
    <Capped items={iterations} step={1000}>
      {(shown) => (
        <div className="iterations">
          {shown.map(([index, { name, phase }]) => (
            <button
              key={index}
              type="button"
              data-tone={phases[phase].tone}
              aria-label={`Iteration ${index}: ${phases[phase].label}`}
              title={phases[phase].label}
              onClick={() => select(name)}
            >
              {index}
            </button>
          ))}
        </div>
      )}
    </Capped>
  );
}
