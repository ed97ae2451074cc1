import "./review.css";
import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "react-router";
import { api, unwrap } from "../api/client";
import type { RunRef } from "../api/types";
import { Badge } from "../components/Badge";
import { Loaded } from "../components/Loaded";
import { Page } from "../components/Page";
import { useLiveRun } from "../run/live";
import { useAddress } from "../shell/address";
import { runLink } from "../shell/links";
import { useProject } from "../shell/project";
import { DecisionPanel } from "./DecisionPanel";
import { Evidence } from "./Evidence";
import { kindOfWait } from "./waits";

export default function ReviewPage() {
  const project = useProject();
  const { run = "" } = useParams();
  const [{ node = "" }] = useAddress<"node">();
  return <Reviewing key={`${run} ${node}`} run={{ project, run }} node={node} />;
}

function Reviewing({ run, node }: { run: RunRef; node: string }) {
  const path = { ...run, node };
  const review = useQuery({
    queryKey: ["review", path],
    queryFn: () => unwrap(api.GET("/api/projects/{project}/runs/{run}/nodes/{node}/review", { params: { path } })),
    // A Decision names what was seen, so nothing but the reader's own request may replace it.
    staleTime: "static",
    gcTime: 0,
  });
  const { run: live } = useLiveRun(run);
  const { label, icon } = kindOfWait(review.data?.node.waiting);
  return (
    <Page
      className="review"
      title={`${node} in ${run.run}`}
      badge={
        review.data?.node.waiting && (
          <Badge tone="warn" icon={icon}>
            {label}
          </Badge>
        )
      }
      about={
        <p>
          Part of <Link to={runLink(run, node)}>a run{review.data && ` of ${review.data.run.workflow}`}</Link>
        </p>
      }
      actions={
        review.data && (
          <a className="button to-decision" href="#decision">
            Go to the decision
          </a>
        )
      }
    >
      <Loaded query={review}>
        {(shown) => (
          <div className="review-columns">
            <Evidence key={shown.node.evidenceDigest} run={run} review={shown} request={live?.run.spec.input} />
            <DecisionPanel run={run} review={shown} live={live} reload={() => review.refetch()} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}
