import { expect, test } from "vitest";
import type { NodeStatus } from "../api/types";
import { driftOf } from "./drift";

const at = (minute: number) => `2030-01-01T00:0${minute}:00Z`;
const write: NodeStatus = { name: "write", phase: "Succeeded", attempts: 1, receipt: "sha256:1", finishedAt: at(1) };
const gate: NodeStatus = {
  name: "gate",
  phase: "AwaitingApproval",
  attempts: 0,
  startedAt: at(1),
  evidenceDigest: "sha256:a",
  waiting: { reason: "Approval", message: "", actions: ["Approve", "Revise"] },
};
const drift = (...nodes: NodeStatus[]) =>
  driftOf({ node: gate, nodes: [write] }, new Map(nodes.map((it) => [it.name, it])));

test("another person's approval changes nothing", () => {
  expect(
    drift(write, { ...gate, decisions: [{ action: "Approve", by: "ann", authenticated: true, time: at(2) }] }),
  ).toBeUndefined();
});

test("new evidence is explained", () => {
  const decisions: NodeStatus["decisions"] = [{ action: "Revise", by: "ann", authenticated: true, time: at(2) }];
  expect(
    drift({ ...write, finishedAt: at(3) }, { ...gate, evidenceDigest: "sha256:b", commit: "c0ffee", decisions }),
  ).toEqual({
    kind: "changed",
    causes: ["ann sent the work back", "it is about another commit", "there is a new result from write"],
  });
});

test("a gate that has been decided is over", () => {
  expect(drift(write, { ...gate, phase: "Succeeded", waiting: undefined })?.kind).toBe("over");
});
