import { useEffect } from "react";
import { queries } from "./client";
import { subscribe } from "./stream";
import { projectUrl } from "./urls";

/** Fetches the queries under `key` again whenever a run of the project changes. */
export function useRefetchOnChange(project: string, key: string) {
  useEffect(() => {
    // A fetch that takes longer than the pause between two changes must still be let finish.
    const changed = () => void queries.invalidateQueries({ queryKey: [key] }, { cancelRefetch: false });
    return subscribe({ url: () => `${projectUrl(project)}/events`, on: { changed } });
  }, [project, key]);
}
