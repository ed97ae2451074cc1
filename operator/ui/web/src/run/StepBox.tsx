import type { NodeProps } from "@xyflow/react";
import { ChevronLeft, ChevronRight, ChevronsDownUp, ChevronsUpDown } from "lucide-react";
import { createContext, use } from "react";
import type { NodeStatus } from "../api/types";
import { IconButton } from "../components/Button";
import { PhaseIcon, phases } from "../components/Phase";
import { Elapsed } from "../components/Time";
import { count } from "../format/numbers";
import { sentence } from "../format/words";
import { BoxFrame } from "../graph/BoxFrame";
import type { BoxNode } from "../graph/flow";
import { useWatched } from "./context";
import type { Step } from "./scope";

/** Opens a loop or a subworkflow at an iteration, or closes it. */
export const Fold = createContext<(path: string, to: number | "closed") => void>(() => undefined);

export function StepBox({ id, data: { box, open } }: NodeProps<BoxNode<Step>>) {
  const { instances, selected, select } = useWatched();
  const fold = use(Fold);
  const status = instances.get(id);
  const phase = status?.phase ?? "Queued";
  const last = Math.max(0, (status?.iterations?.started ?? 0) - 1);
  const { name, iteration } = box;
  return (
    <BoxFrame
      name={name}
      kind={box.kind}
      detail={detailOf(box, status)}
      tone={phases[phase].tone}
      faint={phase === "Queued" || phase === "Skipped"}
      open={open}
      selected={id === selected}
      onSelect={() => select(id)}
    >
      {iteration !== undefined && last > 0 && (
        <>
          <IconButton
            icon={ChevronLeft}
            label={`Previous iteration of ${name}`}
            disabled={iteration === 0}
            onClick={() => fold(id, iteration - 1)}
          />
          <code>[{iteration}]</code>
          <IconButton
            icon={ChevronRight}
            label={`Next iteration of ${name}`}
            disabled={iteration >= last}
            onClick={() => fold(id, iteration + 1)}
          />
        </>
      )}
      {box.holds && (
        <IconButton
          icon={open ? ChevronsDownUp : ChevronsUpDown}
          label={`${open ? "Close" : "Open"} ${name}`}
          onClick={() => fold(id, open ? "closed" : last)}
        />
      )}
      <PhaseIcon phase={phase} />
    </BoxFrame>
  );
}

/** The one thing most worth saying under a node's name. */
function detailOf({ kind, note }: Step, status: NodeStatus | undefined) {
  if (!status || status.phase === "Queued") return note ?? kind;
  const { iterations, skipReason, failure, waiting, verdict, attempts = 0, checkpoint } = status;
  if (skipReason) return sentence(skipReason);
  if (iterations) return `${count(iterations.finished)} of ${count(iterations.total)} done`;
  if (failure && ["Failed", "DeadLettered"].includes(status.phase)) return `${sentence(failure.class)} failure`;
  if (waiting) return `Waiting: ${sentence(waiting.reason).toLowerCase()}`;
  return (
    <>
      {checkpoint?.reused ? "Reused" : <Elapsed from={status.startedAt} to={status.finishedAt} />}
      {attempts > 1 && ` · attempt ${attempts}`}
      {verdict && ` · ${verdict}`}
    </>
  );
}
