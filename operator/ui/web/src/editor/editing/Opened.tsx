import { useQuery } from "@tanstack/react-query";
import type { ComponentType } from "react";
import { useParams } from "react-router";
import { Loaded } from "../../components/Loaded";
import { useProject } from "../../shell/project";
import { type Collection, collections, fetchDefinition, NEW, useShapes } from "../api";
import type { RecordShape } from "../form/shape";
import type { Opening } from "./useEditing";

export interface EditorProps {
  opening: Opening;
  shape: RecordShape;
}

interface Props {
  collection: Collection;
  /** The lines of a new one's spec. */
  starter: string[];
  editor: ComponentType<EditorProps>;
}

/** Loads the definition that the address names, once: from then on the draft is what counts. */
export function Opened({ collection, starter, editor: Editor }: Props) {
  const [project, { name = NEW }, shapes] = [useProject(), useParams(), useShapes()];
  const { kind, noun } = collections[collection];
  const query = useQuery({
    queryKey: ["opened", project, collection, name],
    staleTime: "static",
    gcTime: 0,
    queryFn: async (): Promise<Opening> => {
      const stored = name === NEW ? undefined : await fetchDefinition(project, collection, name);
      const lines = [
        "apiVersion: remit.dev/v1alpha1",
        `kind: ${kind}`,
        "metadata:",
        `  name: new-${noun}`,
        "spec:",
        ...starter.map((it) => `  ${it}`),
      ];
      return { collection, stored, text: stored?.yaml ?? `${lines.join("\n")}\n` };
    },
  });
  return (
    <Loaded query={shapes}>
      {(shape) => (
        <Loaded query={query}>
          {(opening) => <Editor key={`${project}/${name}`} opening={opening} shape={shape[collection]} />}
        </Loaded>
      )}
    </Loaded>
  );
}
