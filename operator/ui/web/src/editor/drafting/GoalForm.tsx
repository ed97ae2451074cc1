import { Sparkles } from "lucide-react";
import { type SubmitEvent, useState } from "react";
import { Button } from "../../components/Button";
import { Field } from "../../components/Field";
import { ErrorNotice, Notice } from "../../components/Notice";
import type { Drafting } from "./useDrafting";

export function GoalForm({ drafting: { start, lacksSupervisor } }: { drafting: Drafting }) {
  const [goal, setGoal] = useState(start.variables?.goal ?? "");
  const [model, setModel] = useState(start.variables?.model ?? "");

  function submit(event: SubmitEvent) {
    event.preventDefault();
    start.mutate({ goal, model: model.trim() || undefined });
  }

  return (
    <form className="stack" onSubmit={submit}>
      <Field label="Goal" required hint="What should happen, and who should have a say. Each round is a run of yours.">
        {(control) => <textarea {...control} rows={5} value={goal} onChange={({ target }) => setGoal(target.value)} />}
      </Field>
      <Field label="Model" hint="Left empty, it is that of the role drafting-supervisor.">
        {(control) => (
          <input {...control} autoCapitalize="none" value={model} onChange={({ target }) => setModel(target.value)} />
        )}
      </Field>
      {lacksSupervisor && (
        <Notice>This first installs the workflow drafting and the role drafting-supervisor from the catalog.</Notice>
      )}
      <ErrorNotice error={start.error} />
      <div className="actions">
        <Button type="submit" look="primary" icon={Sparkles} disabled={start.isPending || !goal.trim()}>
          {lacksSupervisor ? "Install and draft" : "Draft it"}
        </Button>
      </div>
    </form>
  );
}
