import { Background, Controls, type Edge, type Node, ReactFlow, type ReactFlowProps } from "@xyflow/react";
import "@xyflow/react/style.css";
import "./graph.css";
import { RoutedEdge } from "./RoutedEdge";

const edgeTypes = { routed: RoutedEdge };
const fit = { maxZoom: 1, padding: 0.08 };

/** React Flow in the dashboard's look. It fills its parent, and is read-only unless the props say otherwise. */
export function Canvas<N extends Node, E extends Edge>({ children, ...props }: ReactFlowProps<N, E>) {
  return (
    <div className="canvas">
      <ReactFlow
        edgeTypes={edgeTypes}
        fitView
        fitViewOptions={fit}
        minZoom={0.15}
        maxZoom={1.5}
        panOnScroll
        zoomOnDoubleClick={false}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        zIndexMode="manual"
        defaultMarkerColor="var(--link)"
        {...props}
      >
        <Background gap={18} />
        <Controls showInteractive={false} fitViewOptions={fit} />
        {children}
      </ReactFlow>
    </div>
  );
}
