import { skipToken, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { api, unwrap } from "../../api/client";
import type { Schemas } from "../../api/types";
import { useProject } from "../../shell/project";
import { stash, stashed, useStashKey } from "../../shell/stash";
import { saveDefinition, useDefinitions } from "../api";

export type DraftView = Schemas["DraftView"];
export type Drafted = Schemas["DraftedDefinition"];
export type Drafting = ReturnType<typeof useDrafting>;

const PRESET = "drafting";
const POLL_MS = 1000;

/** A supervisor's draft. Its latest run is all of it, and the tab remembers that, so a reload pays for nothing again. */
export function useDrafting(isWatched: boolean) {
  const project = useProject();
  const client = useQueryClient();
  const key = useStashKey("supervisor");
  const [run, setRun] = useState(() => stashed(key)?.text);
  const workflows = useDefinitions("workflows").data;
  const lacksSupervisor = workflows?.every(({ name }) => name !== PRESET) ?? false;

  function follow(view?: DraftView) {
    if (view) client.setQueryData(["draft", project, view.run], view);
    stash(key, view && { text: view.run });
    setRun(view?.run);
  }

  async function advance(from: string): Promise<DraftView> {
    const path = { project, run: from };
    const view = await unwrap(api.POST("/api/projects/{project}/drafts/{run}", { params: { path } }));
    if (view.run !== from && stashed(key)?.text === from) follow(view);
    return view;
  }

  const query = useQuery({
    queryKey: ["draft", project, run],
    queryFn: run ? () => advance(run) : skipToken,
    // Asking can start a round, so it is done only while a person looks on.
    enabled: isWatched,
    refetchOnWindowFocus: false,
    refetchInterval: ({ state }) => (state.data?.stage === "Working" && !state.error ? POLL_MS : false),
  });
  const refresh = () =>
    Promise.all(["workflows", "roles", "check"].map((it) => client.invalidateQueries({ queryKey: [it, project] })));

  const start = useMutation({
    mutationFn: (wish: { goal: string; model?: string }) =>
      unwrap(
        api.POST("/api/projects/{project}/drafts", {
          params: { path: { project } },
          body: { ...wish, install: lacksSupervisor },
        }),
      ),
    onSuccess: (view) => follow(view),
    onSettled: refresh,
  });
  const retry = useMutation({
    mutationFn: (failed: string) =>
      unwrap(api.POST("/api/projects/{project}/drafts/{run}/retry", { params: { path: { project, run: failed } } })),
    onSuccess: (view) => follow(view),
  });
  const save = useMutation({
    async mutationFn(definitions: Drafted[]) {
      for (const { kind, name, yaml } of definitions) {
        // oxlint-disable-next-line no-await-in-loop -- each may name those before it
        await saveDefinition(project, kind === "AgentRole" ? "roles" : "workflows", name, { yaml });
      }
    },
    onSettled: () => Promise.all([refresh(), query.refetch()]),
  });
  return { run, query, lacksSupervisor, start, retry, save, forget: () => (follow(), save.reset(), retry.reset()) };
}
