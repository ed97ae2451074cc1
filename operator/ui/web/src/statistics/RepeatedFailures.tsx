import type { WorkflowStatistics } from "../api/types";
import { Card } from "../components/Card";
import { Meter } from "../components/Meter";
import { count, plural } from "../format/numbers";
import { FailureText } from "../run/Outcome";

export function RepeatedFailures({ of: { repeatedFailures, runs } }: { of: WorkflowStatistics }) {
  return (
    <Card title="Repeated failures" flush>
      {repeatedFailures.length === 0 ? (
        <p className="padded muted">No node has failed in the same way in more than one run.</p>
      ) : (
        <ul className="plain divided repeated">
          {repeatedFailures.map((failure) => (
            <li key={`${failure.node} ${failure.class}`} className="stack tight">
              <div className="row">
                <strong className="grow clip">{failure.node}</strong>
                <span className="muted small">
                  {count(failure.runs)} of {plural(runs, "run")}
                </span>
                <Meter label={`Runs in which ${failure.node} failed`} tone="bad" value={failure.runs} max={runs} />
              </div>
              <FailureText failure={failure} />
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
