import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import type { Schemas } from "../api/types";
import { useProject } from "../shell/project";
import { asRecord, shapeOf } from "./form/shape";

export type Definition = Schemas["Definition"];
export type DefinitionSummary = Schemas["DefinitionSummary"];
export type Diagnostic = Schemas["Diagnostic"];

export const collections = {
  workflows: { kind: "Workflow", noun: "workflow", title: "Workflows" },
  roles: { kind: "AgentRole", noun: "role", title: "Roles" },
};

export type Collection = keyof typeof collections;

/** In a page's address, it stands for a definition that is not saved yet. No name can begin with `_`. */
export const NEW = "_new";

export function useDefinitions(collection: Collection) {
  const project = useProject();
  return useQuery({
    queryKey: [collection, project],
    queryFn: () => unwrap(api.GET(`/api/projects/{project}/${collection}`, { params: { path: { project } } })),
  });
}

export function fetchDefinition(project: string, collection: Collection, name: string): Promise<Definition> {
  return unwrap(api.GET(`/api/projects/{project}/${collection}/{name}`, { params: { path: { project, name } } }));
}

export function saveDefinition(
  project: string,
  collection: Collection,
  name: string,
  body: Schemas["Save"],
): Promise<Definition> {
  return unwrap(api.PUT(`/api/projects/{project}/${collection}/{name}`, { params: { path: { project, name } }, body }));
}

export function resetRole(project: string, name: string, version: string): Promise<Definition> {
  return unwrap(
    api.POST("/api/projects/{project}/roles/{name}/reset", { params: { path: { project, name } }, body: { version } }),
  );
}

export function check(project: string, yaml: string, signal: AbortSignal) {
  return unwrap(api.POST("/api/projects/{project}/check", { params: { path: { project } }, body: { yaml }, signal }));
}

export function useShapes() {
  return useQuery({
    queryKey: ["shapes"],
    staleTime: Infinity,
    queryFn: async () => {
      const { workflow, role } = await unwrap(api.GET("/api/schemas"));
      return { workflows: asRecord(shapeOf(workflow)), roles: asRecord(shapeOf(role)) };
    },
  });
}
