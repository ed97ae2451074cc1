import { CircleDashed, Maximize2, Minimize2 } from "lucide-react";
import { useState } from "react";
import type { GraphNode, NodeStatus } from "../../api/types";
import { logUrl } from "../../api/urls";
import { IconButton } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { PhaseBadge } from "../../components/Phase";
import { Tabs } from "../../components/Tabs";
import { Value } from "../../content/Value";
import { LogView } from "../../logs/LogView";
import { ArtifactView } from "../ArtifactView";
import { useWatched } from "../context";
import { Retry } from "../Retry";
import { Attempts } from "./Attempts";
import { useDetail } from "./detail";
import { Overview } from "./Overview";

interface Props {
  path: string;
  declared: GraphNode | undefined;
  canRetry: boolean;
  tab: string | undefined;
  onTab: (tab: string) => void;
}

/** All about the instance that is selected. */
export function Inspector({ path, declared, canRetry, tab, onTab }: Props) {
  const { run, instances } = useWatched();
  const [wide, setWide] = useState(false);
  const status = instances.get(path);
  return (
    <section className="card pane inspector" data-wide={wide} aria-label="The selected node">
      <div className="row inspector-heading">
        <h2 className="clip" title={path}>
          {path}
        </h2>
        <span className="grow row">{status && <PhaseBadge phase={status.phase} />}</span>
        {canRetry && declared && <Retry run={run} from={path} />}
        <span className="widen">
          <IconButton
            icon={wide ? Minimize2 : Maximize2}
            label={wide ? "Narrow this panel" : "Widen this panel"}
            onClick={() => setWide(!wide)}
          />
        </span>
      </div>
      {status ? (
        <Views key={path} status={status} declared={declared} tab={tab} onTab={onTab} />
      ) : (
        <Empty icon={CircleDashed} title="The run has not reached this node">
          {declared?.notes.join(" · ")}
        </Empty>
      )}
    </section>
  );
}

function Views({ status, declared, tab, onTab }: { status: NodeStatus } & Pick<Props, "declared" | "tab" | "onTab">) {
  const { name, attempts = 0, artifacts = [] } = status;
  const outputs = (
    <div className="padded stack">
      {artifacts.map((artifact) => (
        <ArtifactView key={artifact.name} node={name} artifact={artifact} />
      ))}
    </div>
  );
  const tabs = [
    { id: "overview", label: "Overview", content: <Overview status={status} declared={declared} /> },
    attempts > 0 && { id: "log", label: "Log", content: <Log node={name} attempts={attempts} /> },
    Boolean(status.startedAt) && { id: "input", label: "Input", content: <Input status={status} /> },
    artifacts.length > 0 && { id: "outputs", label: "Outputs", count: artifacts.length, content: outputs },
    attempts > 0 && { id: "attempts", label: "Attempts", count: attempts, content: <Attempts status={status} /> },
  ];
  // What is at work opens on its log, and stays there when it ends.
  const [usual, setUsual] = useState("overview");
  if (usual !== "log" && status.phase === "Running" && attempts > 0 && !status.waiting) setUsual("log");
  return <Tabs label="Views of the node" tabs={tabs} selected={tab ?? usual} onSelect={onTab} />;
}

function Log({ node, attempts }: { node: string; attempts: number }) {
  const { run } = useWatched();
  const [chosen, setChosen] = useState<number>();
  const url = logUrl(run, node, chosen ?? attempts);
  return (
    <>
      {attempts > 1 && (
        <select
          className="attempt-picker"
          aria-label="Attempt"
          value={chosen ?? attempts}
          onChange={({ target }) => setChosen(Number(target.value))}
        >
          {Array.from({ length: attempts }, (_, index) => (
            <option key={index} value={index + 1}>
              Attempt {index + 1} of {attempts}
            </option>
          ))}
        </select>
      )}
      <LogView key={url} url={url} />
    </>
  );
}

function Input({ status }: { status: NodeStatus }) {
  return (
    <div className="padded stack">
      <Loaded query={useDetail(status)}>{({ input }) => <Value value={input ?? {}} />}</Loaded>
    </div>
  );
}
