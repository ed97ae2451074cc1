import type { NodeStatus } from "../api/types";
import type { Instances } from "./live";

export const waitsForPerson = (node: NodeStatus) => Boolean(node.waiting?.actions?.length);

function urgency(node: NodeStatus): number {
  if (waitsForPerson(node)) return 4;
  const worked = Boolean(node.attempts);
  if (node.phase === "Running") return worked ? 3 : 1;
  if (node.phase === "Failed") return worked ? 2 : 1;
  return node.phase === "Succeeded" && worked ? 0 : -1;
}

/** The instance to show until the reader chooses one: what waits, works or has failed, or else the last to finish. */
export function mostPressing(instances: Instances): string | undefined {
  const ended = ({ finishedAt }: NodeStatus) => (finishedAt ? Date.parse(finishedAt) : 0);
  let best: NodeStatus | undefined;
  for (const node of instances.values()) {
    if (!best || (urgency(node) - urgency(best) || ended(node) - ended(best)) > 0) best = node;
  }
  return best?.name;
}
