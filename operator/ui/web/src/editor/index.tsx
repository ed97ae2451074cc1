import { Workflow } from "lucide-react";
import { lazy } from "react";
import { Route, Routes } from "react-router";
import type { DefinitionSummary } from "./api";
import { Listing } from "./editing/Listing";
import { Opened } from "./editing/Opened";

const Editor = lazy(async () => ({ default: (await import("./WorkflowEditor")).WorkflowEditor }));

export default function Workflows() {
  const column = { title: "Steps", cell: ({ nodes }: DefinitionSummary) => nodes };
  return (
    <Routes>
      <Route
        index
        element={
          <Listing
            collection="workflows"
            icon={Workflow}
            about="Graphs of commands, agents and decisions."
            column={column}
          />
        }
      />
      <Route path=":name" element={<Opened collection="workflows" starter={["nodes: []"]} editor={Editor} />} />
    </Routes>
  );
}
