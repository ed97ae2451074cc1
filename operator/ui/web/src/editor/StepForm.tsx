import { Trash2, X } from "lucide-react";
import { Link as PageLink } from "react-router";
import { Button, IconButton } from "../components/Button";
import { Field, Remarks } from "../components/Field";
import { hasInside } from "../graph/kinds";
import type { Link } from "../graph/layout";
import { inProject } from "../shell/links";
import { useProject } from "../shell/project";
import { errorAt, useForm } from "./form/context";
import { NameInput } from "./form/NameInput";
import { openFirst, Picker } from "./form/Picker";
import { asRecord, labelOf, type RecordShape, usualFields } from "./form/shape";
import { Record } from "./form/Value";
import type { Workflow } from "./useWorkflow";
import { familyOf, KINDS, type Step, upstreamOf } from "./workflow/outline";
import { fieldsOf, textOf } from "./yaml/value";

const WIRING = ["name", "needs", "independent", "inside"];
const TAKES_INPUT = ["task", "prompt", "agent", "approval", "supervisor", "subworkflow", "program"];

interface Props {
  workflow: Workflow;
  step: Step;
  /** That of any node. */
  shape: RecordShape;
}

export function StepForm({ workflow, step, shape }: Props) {
  const form = useForm();
  const { name, kind, scope, node } = step;
  const path = ["spec", "nodes", step.index];
  const family = familyOf(workflow.steps, name);
  const loops = workflow.steps.filter((it) => hasInside(it.kind) && !family.has(it.name)).map((it) => it.name);
  const { role, judge } = fieldsOf(kind && node[kind]);
  const roleName = textOf(role ?? judge);
  const project = useProject();
  return (
    <>
      <Field label="Name" error={errorAt(form, [...path, "name"]) ?? errorAt(form, path)}>
        {(control) => <NameInput {...control} value={name} onCommit={(to) => workflow.rename(name, to)} />}
      </Field>
      {kind && (
        <>
          <div className="row form-part">
            <h2 className="grow">{labelOf(kind)}</h2>
            {roleName && (
              <PageLink to={inProject(`/roles/${encodeURIComponent(roleName)}`, project)}>Open the role</PageLink>
            )}
          </div>
          <Remarks error={errorAt(form, [...path, kind])} />
          <Record
            path={[...path, kind]}
            shape={asRecord(shape.fields[kind])}
            usual={usualFields(kind)}
            more={`Add a field of the ${kind}`}
          />
        </>
      )}
      <h2 className="form-part">In the workflow</h2>
      <Wiring workflow={workflow} step={step} />
      {(loops.length > 0 || scope) && (
        <Field label="Inside" error={errorAt(form, [...path, "inside"])}>
          {(control) => (
            <select
              {...control}
              value={scope}
              onKeyDown={openFirst}
              onChange={({ target }) => workflow.move(name, target.value)}
            >
              {[...new Set(["", ...loops, scope])].map((it) => (
                <option key={it} value={it}>
                  {it || "No loop"}
                </option>
              ))}
            </select>
          )}
        </Field>
      )}
      <Record
        path={path}
        shape={shape}
        usual={TAKES_INPUT.includes(kind ?? "") ? ["with"] : []}
        omit={[...WIRING, ...KINDS]}
        more="Add a condition, timeout or recovery"
      />
      <div className="form-part">
        <Button look="danger" icon={Trash2} onClick={() => workflow.remove(name)}>
          Delete this step
        </Button>
      </div>
    </>
  );
}

const REMARKS: { [kind in Link["kind"]]?: string } = { choice: "if it chooses this", gate: "which must approve" };

/** The edges into a step, for those who do not drag. */
function Wiring({ workflow, step }: Omit<Props, "shape">) {
  const form = useForm();
  const links = workflow.links.filter(({ to, kind }) => to === step.name && kind !== "revise");
  const candidates = workflow.steps.filter(
    (it) =>
      it !== step &&
      it.scope === step.scope &&
      links.every(({ from }) => from !== it.name) &&
      !upstreamOf(workflow.steps, it.name).has(step.name),
  );
  const errors = ["needs", "independent"].map((key) => errorAt(form, ["spec", "nodes", step.index, key], true));
  return (
    <div role="group" aria-label="Runs after" className="group">
      <span className="group-label">Runs after</span>
      <Remarks error={errors.find(Boolean)} hint={links.length === 0 && "Nothing: it starts at once."} />
      {links.map((link) => (
        <div key={link.from} className="row wire">
          <span className="grow clip">
            {link.from} <span className="muted small">{REMARKS[link.kind]}</span>
          </span>
          <IconButton icon={X} label={`Do not run after ${link.from}`} onClick={() => workflow.disconnect(link)} />
        </div>
      ))}
      <Picker
        label="Add a step to run after"
        options={candidates.map(({ name }) => ({ value: name }))}
        onPick={(from) => workflow.connect(from, step.name)}
      />
    </div>
  );
}
