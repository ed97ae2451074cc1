import { Hand, HandCoins, LifeBuoy, type LucideIcon, MailWarning, MessageCircleQuestion, Radio } from "lucide-react";
import type { Waiting } from "../api/types";
import { isObject } from "../form/schema";

const kinds: Partial<Record<Waiting["reason"], { label: string; icon: LucideIcon }>> = {
  Approval: { label: "Gate", icon: Hand },
  DeadLetter: { label: "Dead letter", icon: MailWarning },
  Question: { label: "Question", icon: MessageCircleQuestion },
  Escalation: { label: "Escalation", icon: LifeBuoy },
  TopUp: { label: "Top-up", icon: HandCoins },
  Signal: { label: "Signal", icon: Radio },
};

export function kindOfWait(waiting: Waiting | null | undefined) {
  return (waiting && kinds[waiting.reason]) ?? { label: "Decision", icon: Hand };
}

/** What an agent has asked, if that is the wait. */
export function questionOf(waiting: Waiting | null | undefined): string | undefined {
  return waiting?.reason === "Question" && isObject(waiting.subject) ? String(waiting.subject.question) : undefined;
}
