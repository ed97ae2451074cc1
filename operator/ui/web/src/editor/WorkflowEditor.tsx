import { Play } from "lucide-react";
import { useRef, useState } from "react";
import { Button } from "../components/Button";
import { Tabs } from "../components/Tabs";
import { StartRun } from "../runs/StartRun";
import { type Diagnostic, useDefinitions } from "./api";
import { Graph } from "./canvas/Graph";
import { Palette } from "./canvas/Palette";
import { DraftButton } from "./drafting/DraftButton";
import "./editor.css";
import { type Form, FormContext } from "./form/context";
import { inputSchema } from "./form/inputSchema";
import { ResourceName } from "./form/ResourceName";
import { asRecord } from "./form/shape";
import { Record } from "./form/Value";
import { Frame } from "./editing/Frame";
import type { EditorProps } from "./editing/Opened";
import { useEditing } from "./editing/useEditing";
import { StepForm } from "./StepForm";
import { useWorkflow } from "./useWorkflow";
import { suggest } from "./workflow/suggest";

export function WorkflowEditor({ opening, shape }: EditorProps) {
  const editing = useEditing(opening);
  const workflow = useWorkflow(editing);
  const { step, steps, spec, select } = workflow;
  const [isStarting, setStarting] = useState(false);
  const library = { roles: useDefinitions("roles").data ?? [], workflows: useDefinitions("workflows").data ?? [] };
  const form: Form = { ...editing.form, suggest: (path, isExpression) => suggest(spec, library, path, isExpression) };
  const nodeShape = asRecord(shape.fields.nodes?.type === "list" ? shape.fields.nodes.item : undefined);
  const [isFrozen, isUnsaved] = [Boolean(editing.flaw), editing.isDirty || editing.isNew];

  const pane = useRef<HTMLElement>(null);
  const focusForm = () => requestAnimationFrame(() => pane.current?.querySelector("input")?.focus());

  function show({ node }: Diagnostic) {
    const at = steps.find(({ name }) => name === node);
    if (at) select(at.index);
    return Boolean(at) && at !== step;
  }

  const tabs = [
    {
      id: "workflow",
      label: "Workflow",
      content: (
        <fieldset className="manifest-form" disabled={isFrozen}>
          <ResourceName />
          <Record
            path={["spec"]}
            shape={{ ...shape, fields: { ...shape.fields, inputSchema } }}
            usual={["envelope", "outputs"]}
            omit={["nodes"]}
            more="Add input, a workspace or triggers"
          />
        </fieldset>
      ),
    },
    step !== undefined && {
      id: "step",
      label: "Step",
      content: (
        <fieldset key={step.index} className="manifest-form" disabled={isFrozen}>
          <StepForm workflow={workflow} step={step} shape={nodeShape} />
        </fieldset>
      ),
    },
  ];

  return (
    <Frame
      editing={editing}
      toolbar={<Palette workflow={workflow} disabled={isFrozen} />}
      shown={step && ["spec", "nodes", step.index]}
      onShow={show}
      actions={
        <>
          <DraftButton editing={editing} />
          <Button
            icon={Play}
            disabled={isUnsaved}
            title={isUnsaved ? "Save it first" : undefined}
            onClick={() => setStarting(true)}
          >
            Run
          </Button>
        </>
      }
    >
      <Graph workflow={workflow} diagnostics={editing.check.diagnostics} onOpen={focusForm} />
      <section ref={pane} className="form-pane" aria-label="Form">
        <FormContext value={form}>
          <Tabs
            label="What to edit"
            tabs={tabs}
            selected="step"
            onSelect={(id) => id === "workflow" && select(undefined)}
          />
        </FormContext>
        {isStarting && <StartRun workflow={editing.name} onClose={() => setStarting(false)} />}
      </section>
    </Frame>
  );
}
