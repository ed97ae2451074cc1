import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { statusOf } from "../../api/error";
import { useProject, useSession } from "../../shell/project";
import { type Base, stash, stashed, useStashKey } from "../../shell/stash";
import { type Collection, type Definition, fetchDefinition, NEW, saveDefinition } from "../api";
import { textOf, valueAt } from "../yaml/value";
import { useDraft } from "./useDraft";

export type Editing = ReturnType<typeof useEditing>;

export interface Opening {
  collection: Collection;
  /** None for one that is not saved yet. */
  stored?: Definition;
  /** The text of the stored one, or to start from. */
  text: string;
}

/** A draft, and how it stands to what is stored. */
export function useEditing({ collection, stored: opened, text: start }: Opening) {
  const project = useProject();
  const { mode } = useSession();
  const client = useQueryClient();
  const key = useStashKey(`${collection}/${opened?.name ?? NEW}`);
  const [restored] = useState(() => stashed(key));
  const draft = useDraft(
    restored?.text ?? start,
    restored && { tone: "neutral", lines: ["This draft has not been saved yet."] },
  );
  const [stored, setStored] = useState(opened);
  const [base, setBase] = useState<Base | undefined>(restored?.base ?? opened);
  const [conflict, setConflict] = useState<Definition>();

  const name = textOf(valueAt(draft.manifest, ["metadata", "name"]));
  /** Under another name, saving makes a new one. */
  const isNew = name !== stored?.name;
  const isDirty = draft.text !== (base?.yaml ?? start);
  const [text, yaml, version] = [draft.text, base?.yaml, base?.version];
  useEffect(() => {
    stash(key, isDirty ? { text, base: yaml && version ? { yaml, version } : undefined } : undefined);
  }, [key, isDirty, text, yaml, version]);

  /** Makes `definition` what the draft is compared with, and saved over. */
  function rebase(definition: Definition, yaml = definition.yaml) {
    setStored(definition);
    setBase({ yaml, version: definition.version });
    setConflict(undefined);
    void client.invalidateQueries({ queryKey: [collection, project] });
  }

  async function put(over: Base | undefined): Promise<void> {
    if (draft.flaw) throw new Error(`The YAML cannot be read. ${draft.flaw}`);
    if (!name) throw new Error("It needs a name.");
    try {
      rebase(await saveDefinition(project, collection, name, { yaml: text, version: over?.version }), text);
    } catch (error) {
      const isRefusedAsStale = statusOf(error) === 409 || (statusOf(error) === 404 && over);
      if (!isRefusedAsStale) throw error;
      const current = await fetchDefinition(project, collection, name).catch((failure: unknown) => {
        if (statusOf(failure) !== 404 || !over) throw failure;
      });
      if (current)
        return over && current.yaml === over.yaml && current.version !== over.version
          ? put(current)
          : setConflict(current);
      setStored(undefined);
      throw new Error("It has been deleted since you opened it. Save again to bring it back.", { cause: error });
    }
  }

  const saving = useMutation({ mutationFn: put, onMutate: () => text });
  return {
    ...draft,
    collection,
    key,
    name,
    stored,
    base: isNew ? undefined : base,
    isNew,
    isDirty,
    /** The cluster has saved what the text says, but not the text. */
    hasLostText: mode !== "local" && version === stored?.version && yaml !== stored?.yaml,
    conflict,
    saving,
    /** Why this very text was not saved. */
    failure: saving.context === text ? saving.error : null,
    rebase,
    save: () => saving.mutate(isNew ? undefined : base),
    closeConflict: () => setConflict(undefined),
  };
}
