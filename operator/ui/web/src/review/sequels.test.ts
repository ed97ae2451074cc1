import { expect, test } from "vitest";
import type { GraphNode } from "../api/types";
import { sequelsOf } from "./sequels";

const node = (name: string, kind: string, rest: Partial<GraphNode> = {}) => ({ name, kind, notes: [], ...rest });
const effect = (name: string) => node(name, "effect", { edges: [{ from: "gate", to: name, kind: "gate" }] });

test("a gate leads to what needs or requires it, but not to what requires a subworkflow's gate of the same name", () => {
  const graph = [
    node("edit", "task"),
    node("gate", "approval", { edges: [{ from: "gate", to: "edit", kind: "revise" }] }),
    node("each", "loop", { members: [effect("post")], edges: [{ from: "gate", to: "each", kind: "need" }] }),
    node("call", "subworkflow", { members: [node("gate", "approval"), effect("other")] }),
  ];
  const { next, revised } = sequelsOf(graph, "gate");
  expect([next.map(({ name }) => name), revised]).toEqual([["each", "post"], "edit"]);
  expect(sequelsOf(graph, "call.gate").next.map(({ name }) => name)).toEqual(["other"]);
});
