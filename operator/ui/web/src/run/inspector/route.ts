import type { NodeStatus } from "../../api/types";

/** Which of the workflow's pool was given an attempt, and why. */
export function routeFacts(route: NodeStatus["routing"]): Record<string, string | null | undefined> {
  if (!route) return {};
  const { candidate, message, shadow, fallback, snapshotAgeDays: days } = route;
  return {
    "Routed to": `${candidate ?? "A worker outside the pool"}: ${message}`,
    "In shadow": shadow,
    Fallback: fallback,
    Snapshot: days == null ? undefined : `${days} ${days === 1 ? "day" : "days"} old`,
  };
}
