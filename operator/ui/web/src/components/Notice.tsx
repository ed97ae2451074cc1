import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Tone } from "./Badge";

const icons = { neutral: Info, busy: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

interface Props {
  tone?: Tone;
  action?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone = "neutral", action, children }: Props) {
  const Icon = icons[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <Icon aria-hidden />
      <div className="grow">{children}</div>
      {action}
    </div>
  );
}

/** Why an action failed, if it did. */
export function ErrorNotice({ error }: { error: Error | null | undefined }) {
  return error ? <Notice tone="bad">{error.message}</Notice> : null;
}
