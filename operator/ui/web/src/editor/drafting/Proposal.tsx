import { Download, PencilLine, Save } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { Button } from "../../components/Button";
import { Facts } from "../../components/Facts";
import { ErrorNotice, Notice } from "../../components/Notice";
import { inProject } from "../../shell/links";
import { useProject } from "../../shell/project";
import { download } from "../editing/files";
import type { Drafted, Drafting, DraftView } from "./useDrafting";

interface Props {
  view: DraftView;
  drafting: Drafting;
  /** `unsaved` names what the workflow needs and the project lacks. */
  onLand: (yaml: string, unsaved: string[]) => void;
  children: ReactNode;
}

const label = ({ kind, name }: Drafted) => `${kind === "AgentRole" ? "the role" : "the workflow"} ${name}`;

/** What the supervisor proposes, and what saving that would mean. A preset is installed whole, and edited after. */
export function Proposal({ view, drafting: { save, query }, onLand, children }: Props) {
  const { message, workflow, terms, definitions, tests } = view;
  const project = useProject();
  const root = tests ? definitions.find(({ kind, name }) => kind === "Workflow" && name === workflow) : undefined;
  const others = definitions.filter((definition) => definition !== root);
  const lines = (all: string[]) => <pre className="draft-lines">{all.join("\n")}</pre>;
  return (
    <>
      <p className="draft-words">{message}</p>
      <Facts facts={Object.fromEntries(terms.map((section) => [section.title, lines(section.lines)]))} />
      {others.map((definition) => (
        <details key={label(definition)}>
          <summary>Not saved: {label(definition)}</summary>
          {lines([definition.yaml])}
        </details>
      ))}
      {definitions.length === 0 && workflow && (
        <Notice tone="good">
          <Link to={inProject(`/workflows/${workflow}`, project)}>{workflow}</Link> is saved. Nothing has been started.
        </Notice>
      )}
      <ErrorNotice error={save.error} />
      <div className="actions">
        {children}
        {tests && (
          <Button icon={Download} onClick={() => download(`${workflow}-test`, tests)}>
            Export the tests
          </Button>
        )}
        {others.length > 0 && (
          <Button icon={Save} disabled={save.isPending || query.isFetching} onClick={() => save.mutate(others)}>
            {tests ? "Save what it needs" : "Install the preset"}
          </Button>
        )}
        {root && (
          <Button look="primary" icon={PencilLine} onClick={() => onLand(root.yaml, others.map(label))}>
            Put it in the editor
          </Button>
        )}
      </div>
    </>
  );
}
