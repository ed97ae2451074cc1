import { Link } from "react-router";
import type { GraphNode, NodeStatus } from "../../api/types";
import { Badge } from "../../components/Badge";
import { Section } from "../../components/Card";
import { Digest } from "../../components/Digest";
import { Facts } from "../../components/Facts";
import { Ago, Elapsed } from "../../components/Time";
import { count, dollars } from "../../format/numbers";
import { capitalised, sentence } from "../../format/words";
import { reviewLink } from "../../shell/links";
import { waitsForPerson } from "../attention";
import { useWatched } from "../context";
import { Criteria, Decisions, FailureText } from "../Outcome";
import { Iterations } from "./Iterations";
import { routeFacts } from "./route";

const bases = {
  Metered: "metered",
  Reserved: "its whole budget, as its use is unknown",
  Reported: "the agent's own word",
};

export function Overview({ status, declared }: { status: NodeStatus; declared: GraphNode | undefined }) {
  const { run } = useWatched();
  const { name, waiting, failure, criteria = [], decisions = [], capabilities = [], iterations } = status;
  return (
    <div className="padded stack loose">
      {waiting && (
        <Section title="Waiting for">
          <p className="prose">{capitalised(waiting.message)}</p>
          {waiting.deadline && (
            <p className="muted">
              The wait ends <Ago time={waiting.deadline} />.
            </p>
          )}
          {waitsForPerson(status) && <Link to={reviewLink(run, name)}>See the evidence and decide</Link>}
        </Section>
      )}
      {failure && (
        <Section title="Latest failure">
          <FailureText failure={failure} />
        </Section>
      )}
      <Facts facts={factsOf(status, declared)} />
      {criteria.length > 0 && (
        <Section title="Criteria">
          <Criteria criteria={criteria} />
        </Section>
      )}
      {iterations && iterations.started > 0 && (
        <Section title={`Iterations: ${count(iterations.finished)} of ${count(iterations.total)} done`}>
          <Iterations loop={name} />
        </Section>
      )}
      {decisions.length > 0 && (
        <Section title="Decisions">
          <Decisions decisions={decisions} />
        </Section>
      )}
      {capabilities.length > 0 && (
        <Section title="Capabilities">
          <Facts facts={Object.fromEntries(capabilities.map((it) => [sentence(it.name), signalsOf(it)]))} />
        </Section>
      )}
    </div>
  );
}

function factsOf(status: NodeStatus, declared: GraphNode | undefined) {
  const { startedAt, finishedAt, costUsd, costBasis, checkpoint, agentConfig } = status;
  return {
    Kind: declared && capitalised(declared.notes.join(" · ") || declared.kind),
    Verdict: status.verdict && <Badge>{status.verdict}</Badge>,
    Skipped: status.skipReason && sentence(status.skipReason),
    Started: startedAt && <Ago time={startedAt} />,
    [finishedAt ? "Took" : "So far"]: startedAt && <Elapsed from={startedAt} to={finishedAt} />,
    Tokens: status.tokens ? count(status.tokens) : undefined,
    Cost: Number(costUsd) > 0 && `${dollars(costUsd ?? 0)}${costBasis ? `, ${bases[costBasis]}` : ""}`,
    ...routeFacts(status.routing),
    Runner: status.runner,
    "Kept there": status.kept?.join(", "),
    Commit: status.commit && <Digest value={status.commit} />,
    "Files changed": status.changedFiles,
    "Agent configuration": agentConfig && (agentConfig.trusted ? "Trusted" : "Quarantined"),
    [checkpoint?.reused ? "Reused" : "Not reused"]: checkpoint?.message,
    Receipt: status.receipt && <Digest value={status.receipt} />,
  };
}

function signalsOf({ available, permitted, evidencedAt }: NonNullable<NodeStatus["capabilities"]>[number]) {
  return (
    <>
      {available == null ? "Not checked" : available ? "Available" : "Not available"},{" "}
      {permitted ? "permitted" : "not permitted"},{" "}
      {evidencedAt ? (
        <>
          used <Ago time={evidencedAt} />
        </>
      ) : (
        "never seen in use"
      )}
    </>
  );
}
