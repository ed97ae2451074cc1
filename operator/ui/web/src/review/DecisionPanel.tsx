import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { api, queries, unwrap } from "../api/client";
import { Refusal } from "../api/error";
import type { DecisionAction, Review, RunRef } from "../api/types";
import { Button } from "../components/Button";
import { Card, Section } from "../components/Card";
import { Digest } from "../components/Digest";
import { Facts } from "../components/Facts";
import { ErrorNotice, Notice } from "../components/Notice";
import { PhaseBadge } from "../components/Phase";
import { Ago } from "../components/Time";
import { capitalised } from "../format/words";
import type { LiveRun } from "../run/live";
import { Decisions } from "../run/Outcome";
import { useGraph } from "../run/plan";
import { inProject, runLink } from "../shell/links";
import { useSession } from "../shell/project";
import { actions } from "./actions";
import { DecisionForm, type Ruling } from "./DecisionForm";
import { driftOf } from "./drift";
import { sequelsOf } from "./sequels";

interface Props {
  run: RunRef;
  review: Review;
  live: LiveRun | undefined;
  reload: () => Promise<unknown>;
}

export function DecisionPanel({ run, review, live, reload }: Props) {
  const { node, refusal, receipts } = review;
  const { waiting, evidenceDigest: evidence } = node;
  const { user } = useSession();
  const graph = useGraph(run, live?.run.status?.plan);
  const { next, choices, revised } = sequelsOf(graph.data ?? [], node.name);

  const decision = useMutation({
    mutationFn(ruling: Ruling) {
      const request = { params: { path: { ...run, node: node.name } }, body: { ...ruling, evidence: evidence ?? "" } };
      return unwrap(api.POST("/api/projects/{project}/runs/{run}/nodes/{node}/decisions", request));
    },
    onSuccess: () => void queries.invalidateQueries({ queryKey: ["inbox"] }),
  });

  const drift = driftOf(review, live?.instances);
  const wasRefusedAsStale = decision.error instanceof Refusal && decision.error.reason === "EvidenceChanged";
  const isStale = drift?.kind === "changed" || wasRefusedAsStale;
  const now = live?.instances.get(node.name) ?? node;
  const may = (action: DecisionAction) => now.waiting?.actions?.includes(action);

  async function readAgain() {
    await reload();
    decision.reset();
    scrollTo({ top: 0 });
  }
  const again = <Button onClick={() => void readAgain()}>Show the new evidence</Button>;

  function body() {
    if (decision.isSuccess) {
      return (
        <>
          <Notice tone="good">{actions[decision.variables.action].done}</Notice>
          <div className="decision-buttons">
            <Link className="button" to={runLink(run)}>
              Watch the run
            </Link>
            <Link className="button" to={inProject("/inbox", run.project)}>
              Back to the inbox
            </Link>
          </div>
        </>
      );
    }
    if (drift?.kind === "over" && !decision.isPending) {
      return (
        <Notice>
          This no longer waits for a decision: <PhaseBadge phase={now.phase} />
        </Notice>
      );
    }
    return (
      <>
        {isStale ? (
          <Stale causes={drift?.kind === "changed" ? drift.causes : []} action={again} />
        ) : (
          <ErrorNotice error={decision.error} />
        )}
        {receipts.some((it) => !it.verified) && (
          <Notice tone="bad">Some receipts do not verify. This may not be the work that was signed.</Notice>
        )}
        {refusal ? (
          <Notice tone="warn">You cannot decide this: {refusal}</Notice>
        ) : (
          waiting && (
            <DecisionForm
              waiting={waiting}
              choices={choices}
              disabled={isStale || decision.isPending}
              decide={decision.mutate}
            />
          )
        )}
      </>
    );
  }

  return (
    <Card id="decision" title="Your decision">
      <Facts
        facts={{
          "Waits for": now.waiting && capitalised(now.waiting.message),
          Due: now.waiting?.deadline && <Ago time={now.waiting.deadline} />,
          "If approved": may("Approve") && next.length > 0 && (
            <ul className="plain">
              {next.map(({ name, notes }) => (
                <li key={name} className="prose">
                  {name}: <span className="muted">{notes[0]}</span>
                </li>
              ))}
            </ul>
          ),
          "If sent back": may("Revise") && revised && `Done again from ${revised}`,
          Evidence: evidence && <Digest value={evidence} />,
          "You are": user.authenticated ? user.username : `${user.username}, unauthenticated`,
        }}
      />
      {body()}
      {Boolean(now.decisions?.length) && (
        <Section title="So far">
          <Decisions decisions={now.decisions} />
        </Section>
      )}
    </Card>
  );
}

function Stale({ causes, action }: { causes: string[]; action: ReactNode }) {
  return (
    <Notice tone="bad" action={action}>
      <strong>The evidence has changed since you opened this page</strong>
      {causes.length > 0 && `: ${causes.join("; ")}`}. A decision must be about what you have seen.
    </Notice>
  );
}
