import type { ReactNode } from "react";
import type { Rate, WorkflowStatistics } from "../api/types";
import type { Tone } from "../components/Badge";
import { Meter } from "../components/Meter";
import { count, dollars, plural } from "../format/numbers";
import { NONE, rate, seconds } from "./rates";

export function Figures({ of }: { of: WorkflowStatistics }) {
  return (
    <div className="figures">
      <RateFigure
        label="Verified completion"
        tone="good"
        share={of.verifiedCompletion}
        among="ended runs passed every check"
      />
      <RateFigure label="Recovery" tone="busy" share={of.recovery} among="runs that needed recovery succeeded" />
      <RateFigure
        label="Escalation"
        tone="warn"
        share={of.escalation}
        among="runs needed a person other than at a gate"
      />
      <Figure label="Median time" value={seconds(of.medianSeconds)} note={`95% within ${seconds(of.p95Seconds)}`} />
      <Figure
        label="Review load"
        value={plural(of.decisions, "decision")}
        note={`${count(of.waiting)} open${of.medianReviewSeconds == null ? "" : ` · median wait ${seconds(of.medianReviewSeconds)}`}`}
      />
      <Figure
        label="Cost per accepted outcome"
        value={of.costPerAcceptedUsd == null ? NONE : dollars(of.costPerAcceptedUsd)}
        note={`${dollars(of.costUsd)} in all`}
      />
    </div>
  );
}

function Figure({
  label,
  value,
  note,
  children,
}: {
  label: string;
  value: string;
  note: string;
  children?: ReactNode;
}) {
  return (
    <div className="card padded stack tight">
      <h3 className="caption">{label}</h3>
      <strong>{value}</strong>
      <span className="muted small">{note}</span>
      {children}
    </div>
  );
}

function RateFigure({ label, tone, share, among }: { label: string; tone: Tone; share: Rate; among: string }) {
  return (
    <Figure label={label} value={rate(share)} note={`${count(share.count)} of ${count(share.of)} ${among}`}>
      <Meter label={label} tone={tone} value={share.count} max={share.of} />
    </Figure>
  );
}
