import { Link } from "react-router";
import type { NodeStatus, RunRef } from "../api/types";
import { Badge } from "../components/Badge";
import { Capped } from "../components/Capped";
import { Card } from "../components/Card";
import { PhaseIcon } from "../components/Phase";
import { sentence } from "../format/words";
import { Criteria, FailureText } from "../run/Outcome";
import { runLink } from "../shell/links";

const isTroubled = ({ phase, criteria = [] }: NodeStatus) =>
  ["Failed", "DeadLettered"].includes(phase) || criteria.some((it) => !it.passed);

/** What led here. What went wrong comes first, so that a long list cannot hide it. */
export function Verdicts({ run, steps }: { run: RunRef; steps: NodeStatus[] }) {
  return (
    <Card id="verdicts" title="Verdicts" flush>
      <Capped items={steps.toSorted((a, b) => Number(isTroubled(b)) - Number(isTroubled(a)))} step={30}>
        {(shown) => (
          <ul className="plain divided">
            {shown.map((step) => (
              <li key={step.name} className="stack tight">
                <div className="row wrap">
                  <PhaseIcon phase={step.phase} />
                  <Link className="name clip" to={runLink(run, step.name)}>
                    {step.name}
                  </Link>
                  {step.verdict && <Badge>{step.verdict}</Badge>}
                  <span className="grow muted small">
                    {step.skipReason
                      ? sentence(step.skipReason)
                      : (step.attempts ?? 0) > 1 && `${step.attempts} attempts`}
                  </span>
                  {Boolean(step.criteria?.length) && <Criteria criteria={step.criteria} />}
                </div>
                {step.phase !== "Succeeded" && <FailureText failure={step.failure} />}
              </li>
            ))}
          </ul>
        )}
      </Capped>
    </Card>
  );
}
