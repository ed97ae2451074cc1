import { Link } from "react-router";
import type { Review, RunRef } from "../api/types";
import { Card } from "../components/Card";
import { Notice } from "../components/Notice";
import { Exhibits } from "../content/ExhibitView";
import { Value } from "../content/Value";
import { isObject } from "../form/schema";
import { FailureText } from "../run/Outcome";
import { Spend } from "../run/Spend";
import { runLink } from "../shell/links";
import { Changes } from "./Changes";
import { Findings } from "./Findings";
import { Glance } from "./Glance";
import { Receipts } from "./Receipts";
import { Verdicts } from "./Verdicts";
import { questionOf } from "./waits";

interface Props {
  run: RunRef;
  review: Review;
  /** The run's input, which never changes. */
  request: unknown;
}

const hasFields = (value: unknown) => isObject(value) && Object.keys(value).length > 0;

/** All that a Decision on this review would be about. */
export function Evidence({ run, review, request }: Props) {
  const { node, input, diff, usage, envelope, exhibits, findings, receipts, omitted } = review;
  const steps = review.nodes.filter(({ name }) => name !== node.name);
  const question = questionOf(node.waiting);
  const media = exhibits.filter((it) => ["image", "video"].includes(it.media));
  const reports = exhibits.filter((it) => ["markdown", "html", "diff"].includes(it.media));
  const others = exhibits.filter((it) => !media.includes(it) && !reports.includes(it));
  return (
    <div className="stack loose">
      <Glance review={review} />
      {omitted.length > 0 && <Notice tone="warn">Not everything is shown: {omitted.join("; ")}</Notice>}
      {question && (
        <Card title="The agent asks">
          <p className="prose">{question}</p>
        </Card>
      )}
      {node.failure && (
        <Card
          title="What went wrong"
          aside={Boolean(node.attempts) && <Link to={`${runLink(run, node.name)}&tab=log`}>Read its log</Link>}
        >
          <FailureText failure={node.failure} />
        </Card>
      )}
      {node.waiting?.reason === "TopUp" && usage && envelope && (
        <Spend usage={usage} envelope={envelope} from={review.run.startedAt} to={review.run.finishedAt} />
      )}
      {hasFields(input) && (
        <Card title={node.waiting?.reason === "Approval" ? "Put before you" : "Its input"}>
          <Value value={input} />
        </Card>
      )}
      {hasFields(request) && (
        <Card title="The run's input">
          <Value value={request} />
        </Card>
      )}
      {steps.length > 0 && <Verdicts run={run} steps={steps} />}
      {findings.length > 0 && <Findings findings={findings} />}
      {diff && <Changes run={run} node={node.name} diff={diff} findings={findings} />}
      {media.length > 0 && (
        <Card id="media" title="Screenshots and video">
          <Exhibits run={run} exhibits={media} open={Infinity} credited gallery />
        </Card>
      )}
      {reports.length > 0 && (
        <Card id="reports" title="Reports">
          <Exhibits run={run} exhibits={reports} open={5} credited />
        </Card>
      )}
      {others.length > 0 && (
        <Card title="Other outputs">
          <Exhibits run={run} exhibits={others} open={reports.length > 0 || others.length > 5 ? 0 : 5} credited />
        </Card>
      )}
      {receipts.length > 0 && <Receipts receipts={receipts} />}
    </div>
  );
}
