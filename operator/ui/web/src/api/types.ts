import type { components } from "./schema";

/** Every type of the HTTP API, as `npm run generate` has read them from its OpenAPI description. */
export type Schemas = components["schemas"];

export type ApiError = Schemas["ApiError"];
export type Artifact = Schemas["Artifact"];
export type Attempt = Schemas["Attempt"];
export type CapabilityEvidence = Schemas["CapabilityEvidence"];
export type CommitDiff = Schemas["CommitDiff"];
export type Day = Schemas["Day"];
export type DecisionAction = Schemas["DecisionAction"];
export type DefinitionSummary = Schemas["DefinitionSummary"];
export type Envelope = Schemas["Envelope"];
export type Exhibit = Schemas["Exhibit"];
export type Finding = Schemas["Finding"];
export type GraphNode = Schemas["GraphNode"];
export type InboxItem = Schemas["InboxItem"];
export type LogBatch = Schemas["LogBatch"];
export type LogEntry = Schemas["LogEntry"];
export type NodeStatus = Schemas["NodeStatus"];
export type Phase = Schemas["Phase"];
export type Rate = Schemas["Rate"];
export type ReceiptCheck = Schemas["ReceiptCheck"];
export type Review = Schemas["Review"];
export type RunnerBinding = Schemas["RunnerBinding"];
export type RunSummary = Schemas["RunSummary"];
export type RunView = Schemas["RunView"];
export type Session = Schemas["Session"];
export type Supervision = Schemas["Supervision"];
export type Usage = Schemas["Usage"];
export type Waiting = Schemas["Waiting"];
export type WorkflowStatistics = Schemas["WorkflowStatistics"];

/** Names a run in a request. */
export interface RunRef {
  project: string;
  run: string;
}
