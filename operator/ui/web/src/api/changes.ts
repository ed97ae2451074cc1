import type { QueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import { queries } from "./client";
import { subscribe } from "./stream";
import { projectUrl } from "./urls";

/** Fetches the queries under `key` again whenever a run of the project changes. */
export function useRefetchOnChange(project: string, key: string) {
  useEffect(() => {
    const changed = () => void refetchAfterChange(queries, key);
    return subscribe({ url: () => `${projectUrl(project)}/events`, on: { changed } });
  }, [project, key]);
}

/**
 * A fetch that is under way is let finish, or a slow one never would. It may have read from before the change, so
 * another follows it. Changes that come meanwhile share that one.
 */
export async function refetchAfterChange(client: QueryClient, key: string) {
  const refetch = () => client.invalidateQueries({ queryKey: [key] }, { cancelRefetch: false });
  if (client.isFetching({ queryKey: [key], type: "active" })) await refetch();
  await refetch();
}
