import type { Attempt, NodeStatus } from "../../api/types";
import { Digest } from "../../components/Digest";
import { Facts } from "../../components/Facts";
import { Loaded } from "../../components/Loaded";
import { Ago, Elapsed } from "../../components/Time";
import { count, dollars } from "../../format/numbers";
import { FailureText } from "../Outcome";
import { useDetail } from "./detail";
import { routeFacts } from "./route";

export function Attempts({ status }: { status: NodeStatus }) {
  return (
    <Loaded query={useDetail(status)}>
      {({ attempts = [] }) => (
        <ol className="plain divided" reversed>
          {attempts.toReversed().map((attempt) => (
            <Entry key={attempt.number} attempt={attempt} />
          ))}
        </ol>
      )}
    </Loaded>
  );
}

function Entry({ attempt }: { attempt: Attempt }) {
  const { number, startedAt, finishedAt, failure, verdict, receipt, tokens, costUsd, routing } = attempt;
  return (
    <li className="stack tight">
      <div className="row">
        <h3 className="grow">Attempt {number}</h3>
        <span className="muted small">{startedAt && <Ago time={startedAt} />}</span>
      </div>
      <FailureText failure={failure} />
      <Facts
        facts={{
          [finishedAt ? "Took" : "So far"]: <Elapsed from={startedAt} to={finishedAt} />,
          ...routeFacts(routing),
          Verdict: verdict,
          Tokens: tokens ? count(tokens) : undefined,
          Cost: Number(costUsd) > 0 && dollars(costUsd ?? 0),
          Receipt: receipt && <Digest value={receipt} />,
        }}
      />
    </li>
  );
}
