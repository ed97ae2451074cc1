import { expect, test } from "vitest";
import type { GraphNode, NodeStatus, RunView } from "../api/types";
import { layout } from "../graph/layout";
import { mostPressing } from "./attention";
import { updated } from "./live";
import { containersOf, declarationOf } from "./paths";
import { type Folds, scopeOf } from "./scope";

const node = (name: string, rest: Partial<NodeStatus> = {}): NodeStatus => ({
  name,
  phase: "Succeeded",
  attempts: 1,
  ...rest,
});
const instancesOf = (...nodes: NodeStatus[]) => new Map(nodes.map((it) => [it.name, it]));
const declared = (name: string, kind: string, members?: GraphNode[]): GraphNode => ({
  name,
  kind,
  notes: [],
  members,
});
const graph = [declared("each", "loop", [declared("verify", "subworkflow", [declared("test", "task")])])];

test("a change is merged, and a snapshot replaces all", () => {
  const update = (whole: boolean, ...nodes: NodeStatus[]) => ({ whole, view: { nodes } as RunView });
  const first = updated(undefined, [update(true, node("a"), node("b")), update(false, node("b", { phase: "Failed" }))]);
  const second = updated(first, [update(true, node("c"))]);
  expect([...first!.instances.values()].map(({ phase }) => phase)).toEqual(["Succeeded", "Failed"]);
  expect([...second!.instances.keys()]).toEqual(["c"]);
});

test("a path names what holds it, and its node in the plan", () => {
  expect(containersOf("each[12].verify.test:repair")).toEqual([
    ["each", 12],
    ["each[12].verify", 0],
  ]);
  expect(declarationOf(graph, "each[12].verify.test").node?.kind).toBe("task");
  expect(declarationOf(graph, "each[12].verify.test:repair").node).toBeUndefined();
});

test("a loop of a thousand is drawn as one iteration, by default its latest", () => {
  const instances = instancesOf(
    node("each", { iterations: { started: 1000, finished: 999, total: 1000 } }),
    ...Array.from({ length: 1000 }, (_, index) => node(`each[${index}].verify`)),
    node("each[7].verify.test:repair"),
  );
  const drawn = (folds: Folds) => layout(scopeOf(graph, instances, folds)).boxes.map(({ id }) => id);
  expect(drawn(new Map())).toEqual(["each", "each[999].verify"]);
  expect(drawn(new Map([["each", "closed"]]))).toEqual(["each"]);
  expect(drawn(new Map(containersOf("each[7].verify.test")))).toEqual([
    "each",
    "each[7].verify",
    "each[7].verify.test",
    "each[7].verify.test:repair",
  ]);
});

test("a wait for a person is shown before work, and work before what has ended", () => {
  const nodes = [
    node("early", { finishedAt: "2030-01-01T00:00:00Z" }),
    node("late", { finishedAt: "2030-01-01T00:00:00.5Z" }),
    node("failed", { phase: "Failed" }),
    node("working", { phase: "Running" }),
    node("gate", { phase: "AwaitingApproval", waiting: { reason: "Approval", message: "", actions: ["Approve"] } }),
  ];
  const shown = nodes.map((_, index) => mostPressing(instancesOf(...nodes.slice(0, index + 1))));
  expect(shown).toEqual(nodes.map(({ name }) => name));
});

test("a program is drawn at one call, with a box for a sleep", () => {
  const program = [declared("refund", "program", [declared("review", "approval")])];
  const instances = instancesOf(
    node("refund", { iterations: { started: 2, finished: 1, total: 2 } }),
    node("refund[0].review"),
    node("refund[1]:sleep"),
  );
  const inside = (folds: Folds) => scopeOf(program, instances, folds).boxes[0]?.inner?.boxes.map(({ id }) => id);
  expect(inside(new Map())).toEqual(["refund[1].review", "refund[1]:sleep"]);
  expect(inside(new Map([["refund", 0]]))).toEqual(["refund[0].review"]);
});
