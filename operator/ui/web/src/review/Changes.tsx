import { ShieldAlert, ShieldCheck } from "lucide-react";
import type { CommitDiff, Finding, RunRef } from "../api/types";
import { Badge } from "../components/Badge";
import { Card } from "../components/Card";
import { Digest } from "../components/Digest";
import { Notice } from "../components/Notice";
import { ExhibitText } from "../content/ExhibitText";
import { DownloadLink } from "../content/ExhibitView";

interface Props {
  run: RunRef;
  /** The node that is being decided on. */
  node: string;
  diff: CommitDiff;
  findings: Finding[];
}

export function Changes({ run, node, diff, findings }: Props) {
  const { commit, exhibit, signedBy } = diff;
  return (
    <Card
      id="changes"
      title="Changes"
      aside={
        <span className="row">
          <DiffMark diff={diff} />
          <Digest value={commit} />
          <DownloadLink run={run} exhibit={exhibit} />
        </span>
      }
    >
      {exhibit.node !== node && (
        <Notice tone="warn">
          {node} has no one commit of its own. This is the latest, from {exhibit.node}, and there may be others.
        </Notice>
      )}
      {!signedBy && (
        <Notice tone="warn">
          No receipt that verifies names this diff. It may be from an earlier attempt, whose receipt is not checked
          here. <code>remit fetch</code> gives the commit itself.
        </Notice>
      )}
      <ExhibitText run={run} exhibit={exhibit} findings={findings} />
    </Card>
  );
}

export function DiffMark({ diff: { signedBy } }: { diff: CommitDiff }) {
  return signedBy ? (
    <Badge tone="good" icon={ShieldCheck} title={`The receipt of ${signedBy} names this commit and this diff.`}>
      Diff verified
    </Badge>
  ) : (
    <Badge tone="warn" icon={ShieldAlert}>
      Diff not verified
    </Badge>
  );
}
