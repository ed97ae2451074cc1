/** How an instance came out, as the run's page and the review page both show it. */

import { Check, X } from "lucide-react";
import type { NodeStatus } from "../api/types";
import { Badge } from "../components/Badge";
import { Ago } from "../components/Time";
import { sentence } from "../format/words";

export function Criteria({ criteria = [] }: Pick<NodeStatus, "criteria">) {
  return (
    <ul className="plain row wrap" aria-label="Criteria">
      {criteria.map(({ name, passed }) => (
        <li key={name}>
          <Badge tone={passed ? "good" : "bad"} icon={passed ? Check : X}>
            {name}
          </Badge>
          <span className="unseen">{passed ? " passed" : " did not pass"}</span>
        </li>
      ))}
    </ul>
  );
}

export function FailureText({ failure }: Pick<NodeStatus, "failure">) {
  if (!failure) return null;
  return (
    <p className="prose">
      <Badge tone="bad">{sentence(failure.class)}</Badge> {failure.message}
    </p>
  );
}

export function Decisions({ decisions = [] }: Pick<NodeStatus, "decisions">) {
  return (
    <ol className="plain stack">
      {decisions.map(({ action, by, authenticated, comment, time }, index) => (
        <li key={index} className="prose">
          <Badge tone={action === "Approve" ? "good" : action === "Reject" ? "bad" : "neutral"}>
            {sentence(action)}
          </Badge>{" "}
          by {by}{" "}
          <span className="muted">
            {!authenticated && "(unauthenticated) "}
            <Ago time={time} />
          </span>
          {comment && <p>{comment}</p>}
        </li>
      ))}
    </ol>
  );
}
