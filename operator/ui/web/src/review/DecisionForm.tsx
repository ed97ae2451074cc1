import { type SubmitEvent, useState } from "react";
import type { DecisionAction, Waiting } from "../api/types";
import { Button } from "../components/Button";
import { Confirm } from "../components/Confirm";
import { Field } from "../components/Field";
import { type Problems, problemsOf } from "../form/schema";
import { SchemaForm } from "../form/SchemaForm";
import { actions, offered, valueField } from "./actions";

export interface Ruling {
  action: DecisionAction;
  comment?: string;
  value?: unknown;
}

interface Props {
  waiting: Waiting;
  choices: string[];
  disabled: boolean;
  decide: (ruling: Ruling) => void;
}

export function DecisionForm({ waiting, choices, disabled, decide }: Props) {
  const [comment, setComment] = useState("");
  const [value, setValue] = useState<unknown>();
  const [problems, setProblems] = useState<Problems>({});
  const [rejecting, setRejecting] = useState(false);
  const field = valueField(waiting, choices);
  const send = (action: DecisionAction, rest = {}) => decide({ action, comment: comment.trim() || undefined, ...rest });

  /** Only the action that takes a value submits the form, so that Enter in a field can never approve. */
  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (!field) return;
    const isMissing = value === undefined && field.action !== "Signal";
    const found = isMissing ? { "": "This is required." } : problemsOf(field.schema, value ?? null);
    setProblems(found);
    if (Object.keys(found).length === 0) send(field.action, { value });
  }

  return (
    <form className="stack" onSubmit={submit}>
      {field && (
        <SchemaForm label={field.label} schema={field.schema} value={value} problems={problems} onChange={setValue} />
      )}
      <Field
        label="Comment"
        hint={waiting.actions?.includes("Revise") && "If you send the work back, those who redo it read this."}
      >
        {(control) => (
          <textarea
            {...control}
            rows={2}
            maxLength={4096}
            value={comment}
            onChange={({ target }) => setComment(target.value)}
          />
        )}
      </Field>
      <div className="decision-buttons">
        {offered(waiting).map((action, index) => (
          <Button
            key={action}
            look={action === "Reject" ? "danger" : index === 0 ? "primary" : undefined}
            disabled={disabled}
            {...(action === field?.action
              ? { type: "submit" }
              : { onClick: () => (action === "Reject" ? setRejecting(true) : send(action)) })}
          >
            {actions[action].label}
          </Button>
        ))}
      </div>
      {rejecting && (
        <Confirm
          title="Reject this?"
          verb="Yes, reject"
          danger
          action={async () => send("Reject")}
          onClose={() => setRejecting(false)}
        >
          {waiting.reason === "Escalation" ? "The node fails." : "The whole run fails."} This cannot be undone.
        </Confirm>
      )}
    </form>
  );
}
