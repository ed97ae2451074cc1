import type { NodeProps } from "@xyflow/react";
import { CircleAlert } from "lucide-react";
import { createContext, use } from "react";
import { Badge } from "../../components/Badge";
import { BoxFrame } from "../../graph/BoxFrame";
import type { BoxNode } from "../../graph/flow";
import type { Diagnostic } from "../api";
import { toneOf } from "../editing/Problems";
import type { Workflow } from "../useWorkflow";
import type { Step } from "../workflow/outline";
import { detailOf } from "./drawing";

export const BoxContext = createContext<{ workflow?: Workflow; diagnostics: Diagnostic[] }>({ diagnostics: [] });

export function StepBox({ data: { box, open } }: NodeProps<BoxNode<Step>>) {
  const { workflow, diagnostics } = use(BoxContext);
  const step = workflow?.steps[box.index] ?? box;
  const problems = diagnostics.filter(({ node }) => node === step.name);
  const messages = problems.map(({ message }) => message).join("\n");
  return (
    <BoxFrame
      name={step.name}
      kind={step.kind ?? ""}
      detail={problems[0]?.message ?? detailOf(step)}
      tone={toneOf(problems)}
      open={open}
      connectable
      selected={workflow?.step?.index === step.index}
      onSelect={() => workflow?.select(step.index)}
    >
      {problems.length > 0 && (
        <Badge tone={toneOf(problems)} icon={CircleAlert} title={messages}>
          <span className="unseen">Problems: </span>
          {problems.length}
        </Badge>
      )}
    </BoxFrame>
  );
}
