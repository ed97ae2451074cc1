import "./run.css";
import { Hourglass } from "lucide-react";
import { useMemo } from "react";
import { Link, useParams } from "react-router";
import type { RunRef } from "../api/types";
import { Badge } from "../components/Badge";
import { Empty } from "../components/Empty";
import { Failed, Loaded, Loading } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Page } from "../components/Page";
import { isFinished, PhaseBadge } from "../components/Phase";
import { Tabs } from "../components/Tabs";
import { Ago } from "../components/Time";
import { useAddress } from "../shell/address";
import { inProject, runLink } from "../shell/links";
import { useProject } from "../shell/project";
import { mostPressing } from "./attention";
import { WatchedRun } from "./context";
import { Inspector } from "./inspector/Inspector";
import { type LiveRun, useLiveRun } from "./live";
import { declarationOf } from "./paths";
import { useGraph } from "./plan";
import { RunActions } from "./RunActions";
import { RunDetails } from "./RunDetails";
import { RunGraph } from "./RunGraph";
import { RunNotices } from "./RunNotices";
import { Spend } from "./Spend";
import { SupervisionHistory } from "./SupervisionHistory";
import { Timeline } from "./Timeline";

export default function RunPage() {
  const project = useProject();
  const { run = "" } = useParams();
  return <Watch key={run} run={{ project, run }} />;
}

function Watch({ run }: { run: RunRef }) {
  const { run: live, connection } = useLiveRun(run);
  if (!live) {
    return (
      <Page title={run.run}>
        {connection.state === "interrupted" && <Notice tone="warn">Remit does not answer. Trying again.</Notice>}
        {connection.state === "refused" ? <Failed error={connection.error} /> : <Loading />}
      </Page>
    );
  }
  const { metadata, status } = live.run;
  const phase = status?.phase ?? "Queued";
  const badges = (
    <>
      <span role="status" aria-label="Phase of the run">
        <PhaseBadge phase={phase} />
      </span>
      {status?.verdict && <Badge>{status.verdict}</Badge>}
    </>
  );
  return (
    <Page
      className="run"
      title={metadata.name ?? run.run}
      badge={badges}
      about={<Origin live={live} />}
      actions={<RunActions run={run} live={live} />}
    >
      <RunNotices run={run} live={live} connection={connection} />
      {status?.usage && status.envelope && (
        <Spend usage={status.usage} envelope={status.envelope} from={status.startedAt} to={status.finishedAt} />
      )}
      <Panes run={run} live={live} />
    </Page>
  );
}

function Origin({ live: { run } }: { live: LiveRun }) {
  const project = useProject();
  const { workflowRef, roleRef, retryOf } = run.spec;
  const workflow = workflowRef?.name ?? roleRef?.name ?? "";
  return (
    <p>
      A run of <Link to={inProject("/runs", project, { workflow })}>{workflow}</Link>
      {run.status?.startedAt && (
        <>
          , started <Ago time={run.status.startedAt} />
        </>
      )}
      {retryOf && (
        <>
          , retrying <Link to={runLink({ project, run: retryOf.run })}>{retryOf.run}</Link>
        </>
      )}
    </p>
  );
}

function Panes({ run, live }: { run: RunRef; live: LiveRun }) {
  const { instances, supervision } = live;
  const { status } = live.run;
  const [{ node, view, tab }, setAddress] = useAddress<"node" | "view" | "tab">();
  const pressing = useMemo(() => mostPressing(instances), [instances]);
  const selected = node ?? pressing;
  const graph = useGraph(run, status?.plan);

  const drawing = status?.plan ? (
    <Loaded query={graph}>{(nodes) => <RunGraph graph={nodes} />}</Loaded>
  ) : (
    <Empty icon={Hourglass} title="This run has not started">
      {status?.message ?? "Its graph appears once it is pinned to its workflow."}
    </Empty>
  );
  const views = [
    { id: "graph", label: "Graph", content: drawing },
    { id: "timeline", label: "Timeline", content: <Timeline end={status?.finishedAt} /> },
    { id: "details", label: "Input and output", content: <RunDetails live={live} /> },
    supervision.length > 0 && {
      id: "supervision",
      label: "Supervision",
      count: supervision.length,
      content: <SupervisionHistory moves={supervision} />,
    },
  ];
  return (
    <WatchedRun value={{ run, instances, selected, select: (path) => setAddress({ node: path }) }}>
      <div className="panes">
        <section className="card pane" aria-label="The run">
          <Tabs label="Views of the run" tabs={views} selected={view} onSelect={(id) => setAddress({ view: id })} />
        </section>
        {selected && (
          <Inspector
            path={selected}
            declared={declarationOf(graph.data ?? [], selected).node}
            canRetry={isFinished(status?.phase ?? "Queued")}
            tab={tab}
            onTab={(id) => setAddress({ node: selected, tab: id })}
          />
        )}
      </div>
    </WatchedRun>
  );
}
