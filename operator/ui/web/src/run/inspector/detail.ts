import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../../api/client";
import type { NodeStatus } from "../../api/types";
import { useWatched } from "../context";

/** An instance's input and attempts, fetched again whenever its status shows that they may have changed. */
export function useDetail({ name: node, phase, attempts, waiting }: NodeStatus) {
  const path = { ...useWatched().run, node };
  return useQuery({
    queryKey: ["node", path, phase, attempts, waiting?.reason],
    queryFn: () => unwrap(api.GET("/api/projects/{project}/runs/{run}/nodes/{node}", { params: { path } })),
    gcTime: 10_000,
  });
}
