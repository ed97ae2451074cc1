import { Bot } from "lucide-react";
import { lazy } from "react";
import { Route, Routes } from "react-router";
import type { DefinitionSummary } from "../editor/api";
import { Listing } from "../editor/editing/Listing";
import { Opened } from "../editor/editing/Opened";

const Editor = lazy(async () => ({ default: (await import("./RoleEditor")).RoleEditor }));

const starter = [
  "mission: Say what the job is for.",
  "worker:",
  "  type: model",
  "  model: claude-sonnet-5-5",
  "  apiKeyRef: {name: model-keys}",
];

export default function Roles() {
  const column = { title: "Worker", cell: ({ worker }: DefinitionSummary) => worker };
  return (
    <Routes>
      <Route
        index
        element={
          <Listing
            collection="roles"
            icon={Bot}
            about="The jobs that agents do, and what their work must meet."
            column={column}
          />
        }
      />
      <Route path=":name" element={<Opened collection="roles" starter={starter} editor={Editor} />} />
    </Routes>
  );
}
