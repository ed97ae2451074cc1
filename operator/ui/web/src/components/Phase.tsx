import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CircleX,
  Hand,
  LoaderCircle,
  type LucideIcon,
  MailWarning,
} from "lucide-react";
import type { Phase } from "../api/types";
import { Badge, type Tone } from "./Badge";

export const phases: Record<Phase, { label: string; tone: Tone; icon: LucideIcon }> = {
  Queued: { label: "Queued", tone: "neutral", icon: CircleDashed },
  Running: { label: "Running", tone: "busy", icon: LoaderCircle },
  AwaitingApproval: { label: "Awaiting approval", tone: "warn", icon: Hand },
  DeadLettered: { label: "Dead letter", tone: "warn", icon: MailWarning },
  Succeeded: { label: "Succeeded", tone: "good", icon: CircleCheck },
  Failed: { label: "Failed", tone: "bad", icon: CircleX },
  Cancelled: { label: "Cancelled", tone: "neutral", icon: Ban },
  Skipped: { label: "Skipped", tone: "neutral", icon: CircleMinus },
};

export function isFinished(phase: Phase): boolean {
  return ["Succeeded", "Failed", "Cancelled", "Skipped"].includes(phase);
}

export function PhaseBadge({ phase }: { phase: Phase }) {
  const { label, tone, icon } = phases[phase];
  return (
    <Badge tone={tone} icon={icon}>
      {label}
    </Badge>
  );
}

export function PhaseIcon({ phase }: { phase: Phase }) {
  const { label, tone, icon: Icon } = phases[phase];
  return (
    <Icon className={phase === "Running" ? "toned spin" : "toned"} data-tone={tone} role="img" aria-label={label} />
  );
}
