import { Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { ErrorNotice, Notice } from "../../components/Notice";
import type { Definition } from "../api";
import { differences, merged } from "../yaml/compare";
import { edited } from "../yaml/edit";
import { read } from "../yaml/text";
import { Differences } from "./Differences";
import type { Editing } from "./useEditing";

/** Saving found something else stored than what the draft was made from. No choice here loses the draft. */
export function ConflictDialog({ editing, theirs }: { editing: Editing; theirs: Definition }) {
  const { base, manifest: mine, name, saving } = editing;
  const [was, now] = [base && read(base.yaml).manifest, read(theirs.yaml).manifest];
  const changes = differences(was ?? mine, now);
  const merge = was && now && merged(was, mine, now);

  function adopt(text: string, line: string) {
    editing.rebase(theirs);
    editing.write(text);
    editing.say({ tone: "neutral", lines: [line] });
  }

  return (
    <Dialog
      wide
      title={base ? `${name} has changed since you opened it` : `${name} already exists`}
      onClose={editing.closeConflict}
    >
      <p>
        Nothing has been saved.{" "}
        {base ? "This is what changed in the meantime." : "To keep both, close this and give yours another name."}
      </p>
      {changes.length > 0 ? (
        <Differences differences={changes} before={base ? "When you opened it" : "Yours"} after="Stored now" />
      ) : (
        <p className="muted">Only comments or layout differ.</p>
      )}
      {merge && merge.clashes.length > 0 && (
        <Notice tone="warn">You also changed {merge.clashes.join(", ")}. A merge keeps yours there.</Notice>
      )}
      <ErrorNotice error={editing.failure} />
      <div className="actions">
        {base && (
          <Button onClick={() => adopt(theirs.yaml, "This is the stored version. Undo brings yours back.")}>
            Take theirs
          </Button>
        )}
        <Button look="danger" disabled={saving.isPending} onClick={() => saving.mutate(theirs)}>
          Overwrite with mine
        </Button>
        {merge && (
          <Button
            look="primary"
            onClick={() =>
              adopt(edited(editing.text, [], merge.value), "Their changes are in your draft. Look it over, and save.")
            }
          >
            Merge into my draft
          </Button>
        )}
      </div>
    </Dialog>
  );
}
