import { type OnConnectEnd, Panel } from "@xyflow/react";
import { Trash2, Workflow as WorkflowIcon } from "lucide-react";
import { type DragEvent, type KeyboardEvent, useMemo } from "react";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { Camera } from "../../graph/Camera";
import { Canvas } from "../../graph/Canvas";
import { flowEdges, flowNodes } from "../../graph/flow";
import { hasInside } from "../../graph/kinds";
import { layout, type Link } from "../../graph/layout";
import type { Diagnostic } from "../api";
import type { Workflow } from "../useWorkflow";
import type { Step } from "../workflow/outline";
import { templates } from "../workflow/templates";
import { scopeOf } from "./drawing";
import { TEMPLATE } from "./Palette";
import { BoxContext, StepBox } from "./StepBox";

const nodeTypes = { box: StepBox };

interface Props {
  workflow: Workflow;
  diagnostics: Diagnostic[];
  /** Enter was pressed on a step, which also selects it. */
  onOpen: () => void;
}

/** The steps, laid out from their edges. A manifest stores no positions, so there are none to drag. */
export function Graph({ workflow, diagnostics, onOpen }: Props) {
  const { steps, links, step, link, select } = workflow;
  // Typing in a field leaves the shape as it is, and so costs no layout.
  const shape = JSON.stringify([steps.map((it) => ({ ...it, node: {} })), links]);
  const drawing = useMemo(() => layout(scopeOf(...(JSON.parse(shape) as [Step[], Link[]]))), [shape]);
  const nodes = useMemo(() => flowNodes(drawing), [drawing]);
  const edges = useMemo(
    () => flowEdges(drawing).map((edge) => ({ ...edge, selected: edge.id === idOf(link) })),
    [drawing, link],
  );
  const stepAt = ({ clientX, clientY }: { clientX: number; clientY: number }) => {
    const name = document.elementFromPoint(clientX, clientY)?.closest<HTMLElement>(".react-flow__node")?.dataset.id;
    return steps.find((it) => it.name === name);
  };

  /** An edge may be dropped anywhere on a box, and not only on its handle. */
  const connect: OnConnectEnd = (event, { fromNode, fromHandle, toNode }) => {
    const point = "changedTouches" in event ? event.changedTouches[0] : event;
    const other = toNode?.id ?? (point && stepAt(point)?.name);
    if (!fromNode || !other || other === fromNode.id) return;
    if (fromHandle?.type === "source") workflow.connect(fromNode.id, other);
    else workflow.connect(other, fromNode.id);
  };

  function drop(event: DragEvent) {
    const template = templates.find(({ label }) => label === event.dataTransfer.getData(TEMPLATE));
    const target = stepAt(event);
    if (template)
      workflow.add(
        template,
        !target || hasInside(target.kind) ? { inside: target?.name ?? "" } : { after: target.name },
      );
  }

  function press({ key, target, currentTarget }: KeyboardEvent<HTMLElement>) {
    if (key === "Enter" && (target as Element).closest(".box")) onOpen();
    if (key === "Escape") select(undefined);
    if (key !== "Delete" && key !== "Backspace") return;
    currentTarget.focus();
    if (step) workflow.remove(step.name);
    if (link) workflow.disconnect(link);
  }

  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-element-interactions -- The keys come from the boxes' buttons.
    <section
      className="graph-pane"
      aria-label="Graph"
      tabIndex={-1}
      onKeyDown={press}
      onDragOver={(event) => event.dataTransfer.types.includes(TEMPLATE) && event.preventDefault()}
      onDrop={drop}
    >
      {nodes.length === 0 ? (
        <Empty icon={WorkflowIcon} title="No steps yet">
          Pick a step above, or drag one here. Then drag from the dot under a step to another, to make that one wait for
          it.
        </Empty>
      ) : (
        <BoxContext value={{ workflow, diagnostics }}>
          <Canvas
            nodes={nodes}
            edges={edges}
            nodeTypes={nodeTypes}
            fitView={false}
            nodesConnectable
            connectOnClick={false}
            onConnectEnd={connect}
            onEdgeClick={(_, edge) => select(links.find((it) => idOf(it) === edge.id))}
            onPaneClick={() => select(undefined)}
          >
            <Camera width={drawing.width} height={drawing.height} target={step?.name} />
            {link && (
              <Panel position="top-center">
                <Button icon={Trash2} onClick={() => workflow.disconnect(link)}>
                  Remove the edge
                </Button>
              </Panel>
            )}
          </Canvas>
        </BoxContext>
      )}
    </section>
  );
}

function idOf(link: Link | undefined) {
  return link && `${link.from} ${link.kind} ${link.to}`;
}
