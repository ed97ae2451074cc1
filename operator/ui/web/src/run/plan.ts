import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import type { RunRef } from "../api/types";

/** The graph that a run is pinned to. There is none until its status has the plan's digest. */
export function useGraph(run: RunRef, plan: string | null | undefined) {
  return useQuery({
    queryKey: ["graph", run.project, plan],
    queryFn: async () =>
      (await unwrap(api.GET("/api/projects/{project}/runs/{run}/graph", { params: { path: run } }))).nodes,
    enabled: Boolean(plan),
    staleTime: Infinity,
  });
}
