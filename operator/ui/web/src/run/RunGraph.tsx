import { useMemo, useState } from "react";
import type { GraphNode } from "../api/types";
import { Camera } from "../graph/Camera";
import { Canvas } from "../graph/Canvas";
import { flowEdges, flowNodes } from "../graph/flow";
import { layout, type Scope } from "../graph/layout";
import { useWatched } from "./context";
import { containersOf } from "./paths";
import { type Folds, scopeOf, type Step } from "./scope";
import { Fold, StepBox } from "./StepBox";

const nodeTypes = { box: StepBox };

export function RunGraph({ graph }: { graph: GraphNode[] }) {
  const { instances, selected = "", select } = useWatched();
  const [folds, setFolds] = useState<Folds>(new Map());
  const [revealed, setRevealed] = useState("");
  if (revealed !== selected) {
    setRevealed(selected);
    setFolds(new Map([...folds, ...containersOf(selected)]));
  }

  // Most updates leave the shape as it is, and its text tells cheaply when one does not.
  const shape = JSON.stringify(scopeOf(graph, instances, folds));
  const { nodes, edges, width, height } = useMemo(() => {
    const drawing = layout(JSON.parse(shape) as Scope<Step>);
    return { ...drawing, nodes: flowNodes(drawing), edges: flowEdges(drawing) };
  }, [shape]);

  function fold(path: string, to: number | "closed") {
    setFolds(new Map(folds).set(path, to));
    select(path);
  }

  return (
    <Fold value={fold}>
      <Canvas
        nodes={nodes}
        edges={edges}
        nodeTypes={nodeTypes}
        elementsSelectable={false}
        fitView={false}
        aria-label="Graph of the run"
      >
        <Camera width={width} height={height} target={selected} />
      </Canvas>
    </Fold>
  );
}
