import { useMutation, useQuery } from "@tanstack/react-query";
import { Play, Workflow } from "lucide-react";
import { type SubmitEvent, useState } from "react";
import { Link, useNavigate } from "react-router";
import { api, unwrap } from "../api/client";
import type { DefinitionSummary } from "../api/types";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Empty } from "../components/Empty";
import { Field } from "../components/Field";
import { Loaded } from "../components/Loaded";
import { ErrorNotice, Notice } from "../components/Notice";
import { initialValue, isObject, problemsOf, type Schema } from "../form/schema";
import { SchemaForm } from "../form/SchemaForm";
import { inProject, runLink } from "../shell/links";
import { useProject } from "../shell/project";

/** A dialog that starts a run, and then opens its page. `workflow` is the one that is chosen at first. */
export function StartRun({ workflow, onClose }: { workflow?: string; onClose: () => void }) {
  const project = useProject();
  const [chosen, setChosen] = useState(workflow);
  const workflows = useQuery({
    queryKey: ["startable", project],
    queryFn: () => unwrap(api.GET("/api/projects/{project}/workflows", { params: { path: { project } } })),
    gcTime: 0,
  });
  return (
    <Dialog title="Start a run" onClose={onClose}>
      <Loaded query={workflows}>
        {(all) => {
          const current = all.find(({ name }) => name === chosen) ?? all[0];
          if (!current) {
            const write = <Link to={inProject("/workflows", project)}>Draw one</Link>;
            return <Empty icon={Workflow} title="This project has no workflows" action={write} />;
          }
          return (
            <>
              <Field label="Workflow" hint={current.summary}>
                {(control) => (
                  <select {...control} value={current.name} onChange={({ target }) => setChosen(target.value)}>
                    {all.map(({ name }) => (
                      <option key={name}>{name}</option>
                    ))}
                  </select>
                )}
              </Field>
              <InputForm key={current.name} workflow={current} />
            </>
          );
        }}
      </Loaded>
    </Dialog>
  );
}

function InputForm({ workflow }: { workflow: DefinitionSummary }) {
  const project = useProject();
  const navigate = useNavigate();
  const schema: Schema = isObject(workflow.inputSchema) ? workflow.inputSchema : {};
  const [input, setInput] = useState(() => initialValue(schema));
  const [name, setName] = useState("");
  const [tried, setTried] = useState(false);
  const problems = problemsOf(schema, input ?? {});

  const start = useMutation({
    mutationFn() {
      const body = { name: name.trim() || undefined, spec: { workflowRef: { name: workflow.name }, input } };
      return unwrap(api.POST("/api/projects/{project}/runs", { params: { path: { project } }, body }));
    },
    onSuccess: ({ metadata }) => navigate(runLink({ project, run: metadata.name ?? "" })),
  });

  function submit(event: SubmitEvent) {
    event.preventDefault();
    setTried(true);
    if (Object.keys(problems).length === 0) start.mutate();
  }

  return (
    <form className="stack" onSubmit={submit}>
      {workflow.ready === false && <Notice tone="warn">This workflow is not ready: {workflow.message}</Notice>}
      <SchemaForm label="Input" schema={schema} value={input} problems={tried ? problems : {}} onChange={setInput} />
      <Field label="Name of the run" hint="Left empty, it is made from the workflow's.">
        {(control) => (
          <input {...control} autoCapitalize="none" value={name} onChange={({ target }) => setName(target.value)} />
        )}
      </Field>
      <ErrorNotice error={start.error} />
      <div className="actions">
        <Button type="submit" look="primary" icon={Play} disabled={start.isPending}>
          Start
        </Button>
      </div>
    </form>
  );
}
