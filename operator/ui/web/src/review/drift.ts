import type { NodeStatus, Review } from "../api/types";
import { waitsForPerson } from "../run/attention";
import type { Instances } from "../run/live";

/** How the run has moved on from a review: its node no longer waits, or waits on other evidence. */
type Drift = { kind: "over"; now: NodeStatus } | { kind: "changed"; causes: string[] };

export function driftOf(
  { node: shown, nodes }: Pick<Review, "node" | "nodes">,
  instances: Instances | undefined,
): Drift | undefined {
  const now = instances?.get(shown.name);
  if (!instances || !now) return undefined;
  if (!waitsForPerson(now)) return { kind: "over", now };
  if (now.evidenceDigest === shown.evidenceDigest) return undefined;

  const time = (text: string | null | undefined) => (text ? Date.parse(text) : 0);
  const times = [shown.startedAt, ...nodes.map((it) => it.finishedAt), ...(shown.decisions ?? []).map((it) => it.time)];
  const seenUntil = times.reduce((latest, it) => Math.max(latest, time(it)), 0);
  const decided = (now.decisions ?? []).filter((it) => it.action !== "Approve" && time(it.time) > seenUntil);
  const results = [...instances.values()].filter((it) => it.receipt && time(it.finishedAt) > seenUntil);
  const causes = [
    ...decided.map(({ by, action }) => (action === "Revise" ? `${by} sent the work back` : `${by} chose ${action}`)),
    ...(now.commit === shown.commit ? [] : ["it is about another commit"]),
    ...(results.length > 0 ? [`there is a new result from ${some(results.map(({ name }) => name))}`] : []),
  ];
  return { kind: "changed", causes };
}

/** `a, b, c and 4 more`. */
function some(names: string[]): string {
  const told = names.length > 4 ? [...names.slice(0, 3), `${names.length - 3} more`] : names;
  return new Intl.ListFormat("en-GB").format(told);
}
