import type { DecisionAction, Waiting } from "../api/types";
import type { Schema } from "../form/schema";

/** For each action, its button and what is said once it has counted. In the order of the buttons. */
export const actions: Record<DecisionAction, { label: string; done: string }> = {
  Approve: { label: "Approve", done: "Your approval has counted." },
  Answer: { label: "Answer", done: "Your answer has been passed on." },
  Choose: { label: "Choose", done: "Your choice has counted." },
  TopUp: { label: "Top up", done: "The envelope has been raised." },
  Signal: { label: "Send the signal", done: "The signal has been sent." },
  Retry: { label: "Retry", done: "It is being tried again." },
  Revise: { label: "Send back", done: "The work has been sent back." },
  Skip: { label: "Skip", done: "It has been skipped." },
  Reject: { label: "Reject", done: "You have rejected it." },
};

export function offered({ actions: allowed = [] }: Waiting): DecisionAction[] {
  return (Object.keys(actions) as DecisionAction[]).filter((action) => allowed.includes(action));
}

export interface ValueField {
  action: DecisionAction;
  label: string;
  schema: Schema;
}

const more = (title: string): Schema => ({ title, type: "integer", minimum: 1 });

const topUp: Schema = {
  minProperties: 1,
  properties: {
    maxCostUsd: { title: "More dollars", type: "string", pattern: "^[0-9]+(\\.[0-9]{1,6})?$" },
    maxTokens: more("More tokens"),
    maxNodeExecutions: more("More attempts"),
    maxAgentAssignments: more("More attempts by agents"),
    maxRecoveries: more("More recoveries"),
  },
};

/** The one action of a wait that takes a value, if it has any. `choices` are the nodes that it may choose. */
export function valueField({ reason, actions: allowed = [] }: Waiting, choices: string[]): ValueField | undefined {
  const fields: ValueField[] = [
    { action: "Choose", label: "The node to run", schema: choices.length > 0 ? { enum: choices } : { type: "string" } },
    { action: "TopUp", label: "What to add", schema: topUp },
    { action: "Signal", label: "Its value", schema: {} },
    reason === "Question"
      ? { action: "Answer", label: "Your answer", schema: { type: "string", maxLength: 4096 } }
      : {
          action: "Answer",
          label: "The result",
          schema: { type: "object", description: "Each output by its name, and the verdict." },
        },
  ];
  return fields.find(({ action }) => allowed.includes(action));
}
