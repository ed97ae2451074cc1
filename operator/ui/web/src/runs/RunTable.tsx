import { Link } from "react-router";
import type { RunSummary } from "../api/types";
import { Badge } from "../components/Badge";
import { PhaseBadge } from "../components/Phase";
import { Ago, Elapsed } from "../components/Time";
import { dollars } from "../format/numbers";
import { runLink } from "../shell/links";
import { useProject } from "../shell/project";

export function RunTable({ runs }: { runs: RunSummary[] }) {
  return (
    <div className="table-frame">
      <table className="table">
        <thead>
          <tr>
            <th>Run</th>
            <th>Phase</th>
            <th className="wide-only">Workflow</th>
            <th className="wide-only rest">Status</th>
            <th className="wide-only number">Nodes</th>
            <th className="wide-only number">Cost</th>
            <th className="wide-only number">Took</th>
            <th className="number">Created</th>
          </tr>
        </thead>
        <tbody>
          {runs.map((run) => (
            <Row key={run.uid} run={run} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Row({ run }: { run: RunSummary }) {
  const project = useProject();
  // The deadline is a raw timestamp here. The run's own page has it in words.
  const status = run.waitingFor?.replace(/, until \S+Z$/, "") ?? run.message ?? undefined;
  const created = run.createdAt ?? run.startedAt;
  return (
    <tr>
      <td>
        <Link className="name" to={runLink({ project, run: run.deleted ? `${run.name}@${run.uid}` : run.name })}>
          {run.name}
        </Link>
      </td>
      <td>
        <PhaseBadge phase={run.phase} /> {run.suspend && <Badge>Suspended</Badge>}
      </td>
      <td className="wide-only">{run.workflow}</td>
      <td className="wide-only rest muted" title={status}>
        {run.verdict ? <Badge>{run.verdict}</Badge> : status}
      </td>
      <td className="wide-only number muted">{run.progress}</td>
      <td className="wide-only number muted">{run.costUsd && dollars(run.costUsd)}</td>
      <td className="wide-only number muted">
        <Elapsed from={run.startedAt} to={run.finishedAt} />
      </td>
      <td className="number muted">{created && <Ago time={created} />}</td>
    </tr>
  );
}
