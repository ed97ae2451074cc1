import type { WorkflowStatistics } from "../api/types";
import { Meter } from "../components/Meter";
import { count, dollars } from "../format/numbers";
import { rate, seconds } from "./rates";

interface Props {
  workflows: WorkflowStatistics[];
  chosen: string;
  onChoose: (workflow: string) => void;
}

export function Comparison({ workflows, chosen, onChoose }: Props) {
  return (
    <div className="card table-frame comparison">
      <table className="table">
        <thead>
          <tr>
            <th>Workflow</th>
            <th className="number">Runs</th>
            <th>Verified</th>
            <th className="number wide-only">Recovered</th>
            <th className="number wide-only">Escalated</th>
            <th className="number wide-only">Median time</th>
            <th className="number wide-only">Cost</th>
          </tr>
        </thead>
        <tbody>
          {workflows.map((it) => (
            <tr key={it.workflow}>
              <td>
                <button
                  type="button"
                  className="name"
                  aria-pressed={it.workflow === chosen}
                  onClick={() => onChoose(it.workflow)}
                >
                  {it.workflow}
                </button>
              </td>
              <td className="number">{count(it.runs)}</td>
              <td>
                <div className="row">
                  <Meter
                    label={`Verified completion of ${it.workflow}`}
                    tone="good"
                    value={it.verifiedCompletion.count}
                    max={it.verifiedCompletion.of}
                  />
                  {rate(it.verifiedCompletion)}
                </div>
              </td>
              <td className="number wide-only">{rate(it.recovery)}</td>
              <td className="number wide-only">{rate(it.escalation)}</td>
              <td className="number wide-only">{seconds(it.medianSeconds)}</td>
              <td className="number wide-only">{dollars(it.costUsd)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
