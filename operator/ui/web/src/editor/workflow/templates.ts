import type { Fields } from "../yaml/value";
import type { Kind } from "./outline";

export interface Template {
  label: string;
  about: string;
  kind: Kind;
  name: string;
  settings: Fields;
}

const model = { type: "model", model: "claude-sonnet-5-5", apiKeyRef: { name: "model-keys" } };

/** What the palette offers. A blank is left only where no value could be right, and the engine then points at it. */
export const templates: Template[] = [
  {
    label: "Command",
    about: "Runs a program.",
    kind: "task",
    name: "command",
    settings: { command: ["sh", "-c", "echo hello"] },
  },
  {
    label: "Prompt",
    about: "Asks a model, with no role.",
    kind: "prompt",
    name: "prompt",
    settings: { instructions: "Summarise the input.", worker: model },
  },
  { label: "Agent", about: "Gives the work to a role.", kind: "agent", name: "agent", settings: { role: "" } },
  { label: "Approval", about: "Waits for people to decide.", kind: "approval", name: "approval", settings: {} },
  {
    label: "Supervisor",
    about: "Lets a role steer the run.",
    kind: "supervisor",
    name: "supervisor",
    settings: { role: "", approve: true, block: true },
  },
  {
    label: "Branch",
    about: "Chooses which steps run next.",
    kind: "branch",
    name: "branch",
    settings: { cases: [{ when: "true", to: [] }] },
  },
  { label: "Loop", about: "Repeats the steps inside it.", kind: "loop", name: "repeat", settings: { count: 3 } },
  {
    label: "For each",
    about: "Runs the steps inside it for each item of a list.",
    kind: "loop",
    name: "each",
    settings: { over: "input.items", parallel: 4 },
  },
  {
    label: "Join",
    about: "Waits for all, any or some of its paths.",
    kind: "join",
    name: "join",
    settings: { mode: "All" },
  },
  { label: "Fuse", about: "Makes one result from several.", kind: "fuse", name: "fuse", settings: { rule: "First" } },
  {
    label: "Subworkflow",
    about: "Runs another workflow.",
    kind: "subworkflow",
    name: "subworkflow",
    settings: { workflow: "" },
  },
  {
    label: "Program",
    about: "Lets your own code call the steps inside it.",
    kind: "program",
    name: "program",
    settings: { version: "1", command: ["node", "/app/program.js"] },
  },
  { label: "Delay", about: "Pauses for a time.", kind: "delay", name: "delay", settings: { duration: "10m" } },
  {
    label: "Wait",
    about: "Waits for a signal, an event or a Kubernetes object.",
    kind: "wait",
    name: "wait",
    settings: { signal: {} },
  },
  { label: "Collect", about: "Gathers the logs of earlier steps.", kind: "collect", name: "logs", settings: {} },
  {
    label: "Request",
    about: "Sends an HTTP request.",
    kind: "effect",
    name: "request",
    settings: { allowedHosts: ["api.example.com"], http: { url: "https://api.example.com/" } },
  },
  {
    label: "Pull request",
    about: "Publishes the run's commits.",
    kind: "effect",
    name: "propose",
    settings: { pullRequest: { branchFrom: '"change/" + run.name', title: "Changes by Remit" } },
  },
];

export function nodeOf({ name, kind, settings }: Template): Fields {
  return { name, [kind]: settings };
}
