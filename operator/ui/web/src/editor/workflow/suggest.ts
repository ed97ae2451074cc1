import type { DefinitionSummary } from "../api";
import { type Fields, fieldsOf, itemsOf, nameOf, type Path, valueAt } from "../yaml/value";
import { selection } from "./expressions";
import { outline, type Step, upstreamOf } from "./outline";

type Known = Pick<DefinitionSummary, "name" | "inputs" | "outputs" | "verdicts">;

export interface Library {
  roles: Known[];
  workflows: Known[];
}

/** What would fit in a field of a workflow: the names of roles or steps, or what an expression there can read. */
export function suggest(spec: Fields, library: Library, path: Path, isExpression: boolean): string[] {
  const steps = outline(spec);
  const step = path[1] === "nodes" ? steps[Number(path[2])] : undefined;
  const key = path.findLast((it) => typeof it === "string");
  if (isExpression)
    return key === "check" || path[1] === "triggers" || path[1] === "workspace"
      ? []
      : readable(spec, steps, library, step, key === "until");
  if (key === "role" || key === "judge" || key === "supervisor") return library.roles.map(({ name }) => name);
  if (key === "workflow") return library.workflows.map(({ name }) => name);
  if (path[1] === "inputSchema" && key === "required") return inputsOf(spec);
  if (!step) return [];
  if (key === "with") return definitionOf(step, library)?.inputs ?? [];
  if (key === "verdict")
    return library.roles.find(({ name }) => name === valueAt(step.node, ["branch", "judge"]))?.verdicts ?? [];
  const siblings = steps.filter((it) => it !== step && it.scope === step.scope);
  if (key === "requires") return steps.filter(({ kind }) => kind === "approval").map(({ name }) => name);
  return ["to", "default", "choose", "nodes"].includes(String(key)) ? siblings.map(({ name }) => name) : [];
}

function readable(spec: Fields, steps: Step[], library: Library, step: Step | undefined, seesBody: boolean): string[] {
  const around = new Set(step ? [step] : []);
  for (const inner of around) for (const loop of steps.filter(({ name }) => name === inner.scope)) around.add(loop);
  const before = new Set([...around].flatMap(({ name }) => [...upstreamOf(steps, name)]));
  const visible = steps.filter(
    ({ name, scope }) => before.has(name) || (step ? seesBody && scope === step.name : scope === ""),
  );
  const loop = [...around][1];
  return [
    ...inputsOf(spec).map((name) => `input${selection(name)}`),
    ...(loop ? ["iteration.index", ...(valueAt(loop.node, ["loop", "over"]) ? ["iteration.item"] : [])] : []),
    ...visible.flatMap((it) => resultsOf(it, library).map((result) => `nodes${selection(it.name)}${result}`)),
    "run.name",
  ];
}

function inputsOf(spec: Fields): string[] {
  return Object.keys(fieldsOf(valueAt(spec, ["inputSchema", "properties"])));
}

function resultsOf(step: Step, library: Library): string[] {
  if (step.kind === "loop") return [".results"];
  if (step.kind === "approval") return [".decision.comment"];
  const listed = (key: "outputs" | "verdicts") =>
    definitionOf(step, library)?.[key] ?? itemsOf(valueAt(step.node, [step.kind ?? "", key])).map(nameOf);
  const [outputs, verdicts] = [listed("outputs"), listed("verdicts")];
  const answers = (step.kind === "prompt" || step.kind === "agent") && outputs.length + verdicts.length === 0;
  return [
    ...(answers ? ["answer"] : outputs).map((name) => `.outputs${selection(name)}`),
    verdicts.length > 0 ? ".verdict" : ".phase",
  ];
}

function definitionOf({ node, kind = "agent" }: Step, { roles, workflows }: Library): Known | undefined {
  const { role, judge, workflow } = fieldsOf(node[kind]);
  return kind === "subworkflow"
    ? workflows.find(({ name }) => name === workflow)
    : roles.find(({ name }) => name === (role ?? judge));
}
