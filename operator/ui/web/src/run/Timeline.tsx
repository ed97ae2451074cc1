import { ChartGantt } from "lucide-react";
import { useMemo, useState } from "react";
import type { NodeStatus } from "../api/types";
import { Empty } from "../components/Empty";
import { PhaseIcon, phases } from "../components/Phase";
import { useNow } from "../components/Time";
import { VirtualList } from "../components/VirtualList";
import { duration } from "../format/time";
import { waitsForPerson } from "./attention";
import { useWatched } from "./context";
import type { Instances } from "./live";
import { timeScale } from "./scale";

interface Span {
  node: NodeStatus;
  from: number;
  to: number | undefined;
}

function spansOf(instances: Instances): Span[] {
  const spans = [...instances.values()].flatMap((node) =>
    node.startedAt
      ? { node, from: Date.parse(node.startedAt), to: node.finishedAt ? Date.parse(node.finishedAt) : undefined }
      : [],
  );
  return spans.toSorted((a, b) => a.from - b.from || a.node.name.length - b.node.name.length);
}

/** Each instance that has started, from its start to its end. `end` is the run's, once it has one. */
export function Timeline({ end }: { end: string | null | undefined }) {
  const { instances, selected, select } = useWatched();
  const [search, setSearch] = useState("");
  const spans = useMemo(() => spansOf(instances), [instances]);
  const now = useNow(!end);
  if (!spans[0]) return <Empty icon={ChartGantt} title="Nothing has started yet" />;

  const [first, last] = [spans[0].from, end ? Date.parse(end) : now];
  const work = spans.filter(({ node }) => node.attempts && !waitsForPerson(node));
  const { place, isEven } = timeScale(
    { from: first, to: last },
    work.map(({ from, to = last }) => ({ from, to })),
  );
  const share = (from: number, to: number) => `${100 * (place(to) - place(from))}%`;
  const sought = search.toLowerCase();
  const shown = spans.filter(({ node }) => `${node.name} ${phases[node.phase].label}`.toLowerCase().includes(sought));
  return (
    <>
      <div className="span span-axis">
        <input
          type="search"
          aria-label="Filter by name or phase"
          placeholder="Filter"
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
        <div className="muted small" aria-hidden>
          <span>0</span>
          <span className="wide-only">{isEven ? duration((last - first) / 2) : "Long pauses are shortened"}</span>
          <span>{duration(last - first)}</span>
        </div>
      </div>
      <VirtualList label="Instances" items={shown} rowHeight={28}>
        {({ node, from, to = last }) => (
          <button
            type="button"
            className="span"
            aria-pressed={node.name === selected}
            title={node.name}
            onClick={() => select(node.name)}
          >
            <span className="row">
              <PhaseIcon phase={node.phase} />
              <span className="clip">{node.name}</span>
            </span>
            <span className="span-track" data-tone={phases[node.phase].tone} data-idle={!node.attempts}>
              <span style={{ left: share(first, from), width: share(from, to) }} />
            </span>
            <span className="muted small">{duration(to - from)}</span>
          </button>
        )}
      </VirtualList>
    </>
  );
}
