import { useMutation } from "@tanstack/react-query";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { ErrorNotice, Notice } from "../components/Notice";
import { resetRole } from "../editor/api";
import { Differences } from "../editor/editing/Differences";
import type { Editing } from "../editor/editing/useEditing";
import type { Difference } from "../editor/yaml/compare";
import { useProject } from "../shell/project";

interface Props {
  editing: Editing;
  changes: Difference[];
  onClose: () => void;
}

export function CatalogDialog({ editing, changes, onClose }: Props) {
  const project = useProject();
  const catalog = editing.stored?.catalog;
  const reset = useMutation({
    mutationFn: () => resetRole(project, editing.name, editing.base?.version ?? ""),
    onSuccess(definition) {
      editing.rebase(definition);
      editing.write(definition.yaml);
      editing.say({ tone: "neutral", lines: ["The catalog's role is saved. Undo brings yours back as a draft."] });
      onClose();
    },
  });
  return (
    <Dialog wide title="What differs from the catalog" onClose={onClose}>
      <p className="muted">
        Your draft, against the preset {catalog?.preset} as it was in {catalog?.version}.
      </p>
      {catalog?.outdated && (
        <Notice>
          The catalog has changed since. <code>remit catalog upgrade {catalog.preset}</code> merges its changes with
          yours.
        </Notice>
      )}
      {changes.length > 0 ? (
        <Differences differences={changes} before="The catalog" after="Yours" />
      ) : (
        <p>Nothing differs.</p>
      )}
      <ErrorNotice error={reset.error} />
      <div className="actions">
        <Button look="danger" disabled={changes.length === 0 || reset.isPending} onClick={() => reset.mutate()}>
          Reset the whole role and save
        </Button>
      </div>
    </Dialog>
  );
}
