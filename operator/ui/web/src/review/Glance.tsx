import { Bug, CircleDollarSign, ListChecks, ShieldAlert, ShieldCheck } from "lucide-react";
import type { Review } from "../api/types";
import { Badge } from "../components/Badge";
import { count, dollars, plural } from "../format/numbers";
import { DiffMark } from "./Changes";

/** The evidence in one line, each part of which leads to its own. */
export function Glance({ review: { nodes, diff, findings, receipts, usage } }: { review: Review }) {
  const criteria = nodes.flatMap((node) => node.criteria ?? []);
  const passed = criteria.filter((it) => it.passed).length;
  const verified = receipts.filter((it) => it.verified).length;
  const errors = findings.filter((it) => it.level === "error").length;
  const allVerify = verified === receipts.length;
  return (
    <div className="row wrap glance">
      {receipts.length > 0 && (
        <a href="#receipts">
          <Badge tone={allVerify ? "good" : "bad"} icon={allVerify ? ShieldCheck : ShieldAlert}>
            {count(verified)} of {plural(receipts.length, "receipt")} verified
          </Badge>
        </a>
      )}
      {diff && (
        <a href="#changes">
          <DiffMark diff={diff} />
        </a>
      )}
      {criteria.length > 0 && (
        <a href="#verdicts">
          <Badge tone={passed === criteria.length ? "good" : "bad"} icon={ListChecks}>
            {count(passed)} of {count(criteria.length)} criteria passed
          </Badge>
        </a>
      )}
      {findings.length > 0 && (
        <a href="#findings">
          <Badge tone={errors > 0 ? "bad" : "warn"} icon={Bug}>
            {plural(findings.length, "finding")}
            {errors > 0 && `, ${plural(errors, "error")}`}
          </Badge>
        </a>
      )}
      {usage && <Badge icon={CircleDollarSign}>{dollars(usage.costUsd ?? 0)} spent</Badge>}
    </div>
  );
}
