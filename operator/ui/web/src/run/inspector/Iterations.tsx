import { type KeyboardEvent, useMemo } from "react";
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

/** The grid is one stop for Tab, and the arrows move within it. */
function moveFocus(event: KeyboardEvent<HTMLElement>) {
  const grid = event.currentTarget.parentElement as HTMLElement;
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step) return;
  event.preventDefault();
  const cells = [...grid.children] as HTMLElement[];
  cells[cells.indexOf(event.currentTarget) + step]?.focus();
}

/** A cell for each iteration of a loop, which opens it. */
export function Iterations({ loop }: { loop: string }) {
  const { instances, select } = useWatched();
  const iterations = useMemo(() => iterationsOf(loop, instances), [loop, instances]);
  return (
    <Capped items={iterations} step={1000}>
      {(shown) => (
        <div className="iterations" role="toolbar" aria-label="Iterations">
          {shown.map(([index, { name, phase }], place) => (
            <button
              key={index}
              type="button"
              tabIndex={place === 0 ? 0 : -1}
              onKeyDown={moveFocus}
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
