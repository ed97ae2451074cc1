import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { edited } from "../yaml/edit";
import { read } from "../yaml/text";
import { type Fields, fieldsOf } from "../yaml/value";
import type { Outcome } from "./change";
import { connect, disconnect } from "./edges";
import { renameIn } from "./expressions";
import { linksOf, outline } from "./outline";
import { rename } from "./rename";
import { add, move, remove } from "./steps";
import { suggest } from "./suggest";

const spec = (...nodes: string[]): Fields => ({ nodes: nodes.map((it) => parse(`{name: ${it}}`)) });
const ARROWS = { need: ">", choice: "?", gate: "!", revise: "<" };
const edges = (of: Fields) =>
  linksOf(outline(of))
    .map(({ from, to, kind }) => from + ARROWS[kind] + to)
    .sort()
    .join(" ");

const line = spec("a", "b", "c");
const branch = spec("if, branch: {cases: [{when: x, to: [a]}], default: [c]}", "a", "b", "c");
const gated = spec("a", "g, approval: {revise: {to: a, max: 1}}", "e, effect: {requires: [g]}");
const looped = spec("l, loop: {}", "a, inside: l", "b, inside: l", "c");
const step = { name: "n" };

test.each<[string, () => Outcome, string]>([
  ["adding at the end", () => add(line, step, { inside: "" }), "a>b b>c c>n"],
  ["adding after a step leaves what followed it", () => add(line, step, { after: "a" }), "a>b a>n b>c"],
  ["adding on an edge", () => add(line, step, { after: "a", before: "b" }), "a>n b>c n>b"],
  ["adding on a choice", () => add(branch, step, { after: "if", before: "a" }), "a>b if?c if?n n>a"],
  [
    "adding a gate before an effect",
    () => add(spec("a", "e, effect: {}"), { name: "g", approval: {} }, { after: "a", before: "e" }),
    "a>g g!e",
  ],
  ["adding under a name that is taken", () => add(line, { name: "a" }, { inside: "" }), "a>b b>c c>a2"],
  ["adding in a loop", () => add(looped, step, { inside: "l" }), "a>b b>n l>c"],
  ["adding after a loop", () => add(looped, step, { after: "l" }), "a>b l>c l>n"],
  ["connecting keeps the implied need", () => connect(line, "a", "c"), "a>b a>c b>c"],
  ["connecting an independent step", () => connect(spec("a", "b, independent: true"), "a", "b"), "a>b"],
  ["connecting up the list", () => connect(spec("a", "b, independent: true"), "b", "a"), "b>a"],
  ["connecting from a branch", () => connect(branch, "if", "b"), "a>b if?a if?b if?c"],
  ["connecting back from a gate", () => connect(spec("a", "g, approval: {}"), "g", "a"), "a>g g<a"],
  ["disconnecting an implied need", () => disconnect(line, { from: "a", to: "b", kind: "need" }), "b>c"],
  ["disconnecting a choice", () => disconnect(branch, { from: "if", to: "c", kind: "choice" }), "a>b if?a"],
  ["disconnecting a gate", () => disconnect(gated, { from: "g", to: "e", kind: "gate" }), "a>g g<a"],
  ["removing bridges the gap", () => remove(line, "b"), "a>c"],
  ["removing a choice keeps what follows conditional", () => remove(branch, "a"), "if?b if?c"],
  ["removing a branch", () => remove(spec("s", "if, branch: {default: [a, b]}", "a", "b"), "if"), "s>a s>b"],
  ["removing a loop", () => remove(looped, "l"), ""],
  ["moving into a loop", () => move(looped, "c", "l"), "a>b b>c"],
  ["moving out of a loop", () => move(looped, "a", ""), "c>a l>c"],
  ["renaming a gate", () => rename(gated, "g", "h"), "a>h h!e h<a"],
  ["renaming where work goes back to", () => rename(gated, "a", "z"), "g!e g<z z>g"],
  ["renaming a choice", () => rename(branch, "a", "z"), "if?c if?z z>b"],
])("%s", (_, edit, expected) => {
  expect(edges(edit().spec)).toBe(expected);
});

test.each<[() => Outcome, string]>([
  [() => connect(line, "c", "a"), "cycle"],
  [() => connect(looped, "a", "c"), "border of a loop"],
  [() => move(looped, "l", "l"), "inside itself"],
  [() => rename(line, "a", "b"), "already a step b"],
  [() => rename(line, "a", "1 a"), "A name is"],
  [() => remove(spec("a", "a"), "a"), "name of its own"],
])("refusal %#", (edit, why) => {
  expect(edit).toThrow(why);
});

test("removing says what it could not keep right", () => {
  expect(remove(gated, "g").notes).toEqual(["e no longer requires the approval g."]);
  expect(remove(gated, "a").notes).toEqual(["g can no longer send work back, which went to a."]);
  const reading = { ...spec("a", "b, with: {x: nodes.a.outputs.x}"), verdict: "nodes.a.verdict" };
  expect(remove(reading, "a").notes).toEqual(["b: with.x still reads a.", "The workflow: verdict still reads a."]);
});

test("renaming leaves commands and prompts alone", () => {
  const node = (name: string) =>
    `b, when: nodes.${name}.ok, task: {command: [nodes.a], env: [{name: when, value: nodes.a}]}`;
  expect(rename(spec("a", node("a")), "a", "z").spec).toEqual(spec("z", node("z")));
});

test.each([
  ["nodes.a.outputs.a + nodes.ab.verdict + input.a", "z", "nodes.z.outputs.a + nodes.ab.verdict + input.a", false],
  ["nodes.a.verdict + nodes.?a.verdict", "x-y", 'nodes["x-y"].verdict + nodes[?"x-y"].verdict', false],
  ["nodes['a'].phase + loops.a.index", "in", `nodes['in'].phase + loops["in"].index`, false],
  [
    "iteration.previous.a.x + nodes.l.last.a.x + nodes.l.results[0].a.x",
    "z",
    "iteration.previous.z.x + nodes.l.last.z.x + nodes.l.results[0].z.x",
    false,
  ],
  ["nodes.l.results.map(r, r.a.outputs.x)", "z", "nodes.l.results.map(r, r.z.outputs.x)", false],
  ["input.nodes.a + nodes.b.outputs.last.a", "z", "input.nodes.a + nodes.b.outputs.last.a", false],
  ['"see nodes.a" // nodes.a', "z", '"see nodes.a" // nodes.a', false],
  ['"a" in nodes.if.chosen', "z", '"a" in nodes.if.chosen', true],
  ["nodes[input.which].phase", "z", "nodes[input.which].phase", true],
  ["nodes.l.results.filter(r, true).map(s, s.a)", "z", "nodes.l.results.filter(r, true).map(s, s.a)", true],
])("renaming a in %s", (expression, to, source, unsure) => {
  expect(renameIn(expression, "a", to)).toEqual({ source, unsure });
});

test("an expression is offered only what comes before it", () => {
  const workflow = spec("a-1, agent: {role: r}", "l, loop: {over: x}", "b, inside: l", "c, task: {}");
  const library = { roles: [{ name: "r", inputs: [], outputs: ["note"], verdicts: [] }], workflows: [] };
  expect(suggest(workflow, library, ["spec", "nodes", 2, "when"], true)).toEqual([
    "iteration.index",
    "iteration.item",
    'nodes["a-1"].outputs.note',
    'nodes["a-1"].phase',
    "run.name",
  ]);
});

const presets = new URL("../../../../../../presets/", import.meta.url);
const names = readdirSync(presets, { recursive: true, encoding: "utf8" }).filter((it) => it.endsWith("/workflow.yaml"));

describe.each(names)("in the preset %s", (file) => {
  const text = readFileSync(new URL(file, presets), "utf8");
  const original = fieldsOf(read(text).manifest?.spec);
  const steps = outline(original);

  test("renaming a step keeps every comment and anchor", () => {
    const name = steps[0]?.name ?? "";
    const renamed = rename(original, name, "renamed").spec;
    const result = edited(text, ["spec"], renamed);
    expect(read(result).manifest?.spec).toEqual(renamed);
    expect(result).not.toContain(`nodes.${name}.`);
    expect(result.match(/(?<=^|\s)# .*|[&*][a-z]+/gm)).toEqual(text.match(/(?<=^|\s)# .*|[&*][a-z]+/gm));
  });

  test("removing a step leaves the text with just that spec, and no edge to the step", () => {
    for (const { name } of steps.slice(0, 3)) {
      const rest = remove(original, name).spec;
      expect(read(edited(text, ["spec"], rest)).manifest?.spec).toEqual(rest);
      expect(linksOf(outline(rest)).flatMap(({ from, to }) => [from, to])).not.toContain(name);
    }
  });

  test("adding a step only adds lines", () => {
    const result = edited(
      text,
      ["spec"],
      add(original, { name: "added", delay: { duration: "1s" } }, { inside: "" }).spec,
    );
    expect(result.replace("    - name: added\n      delay:\n        duration: 1s\n", "")).toBe(text);
  });
});
