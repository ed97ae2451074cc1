import { Plus, RotateCcw, Trash2 } from "lucide-react";
import { useState } from "react";
import { Badge, type Tone } from "../components/Badge";
import { Button, IconButton } from "../components/Button";
import { Field, Remarks } from "../components/Field";
import { errorAt, useForm } from "../editor/form/context";
import { textOf } from "../editor/yaml/value";
import { added, reset, reworded, type Row, rowsOf, type Standing } from "./opinions";

const PATH = ["spec", "opinions"];

const STANDINGS: Record<Standing, [Tone, string]> = {
  catalog: ["neutral", "Catalog"],
  edited: ["busy", "Reworded"],
  own: ["good", "Yours"],
  removed: ["warn", "Removed"],
};

/** `originals` are the catalog's, if the role is a copy of one of its. */
export function Opinions({ originals }: { originals: unknown }) {
  const form = useForm();
  const opinions = form.get(PATH);
  const [isAdding, setAdding] = useState(false);
  const set = (to: unknown[]) => form.set(PATH, to.length > 0 ? to : undefined);
  return (
    <>
      {rowsOf(opinions, originals).map((row, at) => (
        <Opinion key={at} row={row} onReset={() => set(reset(opinions, originals, row))} />
      ))}
      {isAdding ? (
        <NewOpinion
          onAdd={(title, guidance) => set(added(opinions, originals, title, guidance))}
          onClose={() => setAdding(false)}
        />
      ) : (
        <div>
          <Button look="quiet" icon={Plus} onClick={() => setAdding(true)}>
            Add an opinion
          </Button>
        </div>
      )}
    </>
  );
}

function Opinion({ row, onReset }: { row: Row; onReset: () => void }) {
  const form = useForm();
  const { name, opinion, index, original, standing } = row;
  const path = [...PATH, index ?? -1];
  const [tone, word] = STANDINGS[standing];
  const isOn = index !== undefined && opinion.enabled !== false;
  const canReset = original && (standing !== "catalog" || opinion.enabled !== original.enabled);
  return (
    <div role="group" aria-label={`Opinion ${name}`} className="opinion stack tight" data-on={isOn}>
      <div className="row">
        <input
          type="checkbox"
          role="switch"
          aria-label="In the prompt"
          title="In the prompt"
          disabled={index === undefined}
          checked={isOn}
          aria-checked={isOn}
          onChange={({ target }) => form.set([...path, "enabled"], target.checked ? undefined : false)}
        />
        <input
          className="grow name"
          aria-label="Title"
          placeholder={name}
          disabled={index === undefined}
          value={textOf(opinion.title)}
          onChange={({ target }) => form.set(path, reworded(row, { title: target.value || undefined }))}
        />
        {!isOn && standing !== "removed" && <Badge tone="warn">Off</Badge>}
        <Badge tone={tone}>{word}</Badge>
        {canReset && <IconButton icon={RotateCcw} label="Reset to the catalog's" onClick={onReset} />}
        {!original && <IconButton icon={Trash2} label="Delete" onClick={onReset} />}
      </div>
      <textarea
        rows={1}
        aria-label="Guidance"
        disabled={index === undefined}
        value={textOf(opinion.guidance)}
        onChange={({ target }) => form.set(path, reworded(row, { guidance: target.value }))}
      />
      <Remarks
        error={errorAt(form, path, true)}
        hint={standing === "edited" && `The catalog says: ${textOf(original?.guidance)}`}
      />
    </div>
  );
}

function NewOpinion({ onAdd, onClose }: { onAdd: (title: string, guidance: string) => void; onClose: () => void }) {
  const [title, setTitle] = useState("");
  const [guidance, setGuidance] = useState("");
  return (
    <div role="group" aria-label="New opinion" data-pending className="opinion stack">
      <Field label="Title">
        {/* oxlint-disable-next-line jsx-a11y/no-autofocus -- It takes the place of the button that had the focus. */}
        {(control) => <input {...control} autoFocus value={title} onChange={({ target }) => setTitle(target.value)} />}
      </Field>
      <Field label="Guidance">
        {(control) => (
          <textarea {...control} rows={2} value={guidance} onChange={({ target }) => setGuidance(target.value)} />
        )}
      </Field>
      <div className="actions">
        <Button onClick={onClose}>Cancel</Button>
        <Button
          look="primary"
          disabled={!title.trim() || !guidance.trim()}
          onClick={() => (onAdd(title.trim(), guidance.trim()), onClose())}
        >
          Add
        </Button>
      </div>
    </div>
  );
}
