import type { Finding } from "../api/types";
import { Badge } from "../components/Badge";

const tones = { error: "bad", warning: "warn", note: "busy", none: "neutral" } as const;

export function Level({ level }: Pick<Finding, "level">) {
  return <Badge tone={tones[level]}>{level}</Badge>;
}
