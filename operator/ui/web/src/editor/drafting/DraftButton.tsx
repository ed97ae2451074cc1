import { Sparkles } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { ErrorNotice, Notice } from "../../components/Notice";
import { runLink } from "../../shell/links";
import { useProject } from "../../shell/project";
import type { Editing } from "../editing/useEditing";
import "./drafting.css";
import { GoalForm } from "./GoalForm";
import { Proposal } from "./Proposal";
import { type Drafting, type DraftView, useDrafting } from "./useDrafting";

/** Has the supervisor draft a workflow, which lands in the editor as one unsaved change. */
export function DraftButton({ editing }: { editing: Editing }) {
  const [isOpen, setOpen] = useState(false);
  const drafting = useDrafting(isOpen);
  const { run, query } = drafting;
  const view = run ? query.data : undefined;

  function land(yaml: string, unsaved: string[]) {
    editing.write(yaml);
    const lacks = unsaved.length > 0 ? [`It needs ${unsaved.join(", ")}: save that under Review the draft.`] : [];
    editing.say({ tone: "neutral", lines: ["This draft is not saved. Undo brings back what was here.", ...lacks] });
    setOpen(false);
  }

  const startOver = <Button onClick={drafting.forget}>Start over</Button>;
  return (
    <>
      <Button icon={Sparkles} onClick={() => setOpen(true)}>
        {run ? "Review the draft" : "Draft"}
      </Button>
      {isOpen && (
        <Dialog title="Draft a workflow" wide={view?.stage === "Ready"} onClose={() => setOpen(false)}>
          <ErrorNotice error={query.error} />
          {!run && <GoalForm drafting={drafting} />}
          {view?.stage === "Ready" && (
            <Proposal view={view} drafting={drafting} onLand={land}>
              {startOver}
            </Proposal>
          )}
          {run && view?.stage !== "Ready" && (
            <>
              {view && <Standing view={view} drafting={drafting} />}
              <div className="actions">{startOver}</div>
            </>
          )}
        </Dialog>
      )}
    </>
  );
}

function Standing({ view, drafting: { retry } }: { view: DraftView; drafting: Drafting }) {
  const { run, stage, round, maxRounds, message, problems } = view;
  const link = <Link to={runLink({ project: useProject(), run })}>{run}</Link>;
  const again = (
    <Button disabled={retry.isPending} onClick={() => retry.mutate(run)}>
      Try again
    </Button>
  );
  return (
    <>
      {stage === "Working" && (
        <Notice tone="busy">
          Round {round} of at most {maxRounds}: the supervisor {problems.length > 0 ? "corrects its draft" : "drafts"}{" "}
          in the run {link}.
        </Notice>
      )}
      {stage === "Stopped" && (
        <Notice tone="bad" action={again}>
          The run {link} has stopped.
        </Notice>
      )}
      {stage === "Unclear" && <Notice tone="warn">The supervisor needs to know more.</Notice>}
      {stage === "Exhausted" && (
        <Notice tone="bad">
          After {maxRounds} rounds the draft still has problems. It is among the outputs of {link}.
        </Notice>
      )}
      {message && <p className="draft-words">{message}</p>}
      {problems.length > 0 && <pre className="draft-lines">{problems.join("\n")}</pre>}
      <ErrorNotice error={retry.error} />
    </>
  );
}
