import { createContext, use } from "react";
import type { RunRef } from "../api/types";
import type { Instances } from "./live";

interface Watched {
  run: RunRef;
  instances: Instances;
  selected: string | undefined;
  select: (path: string) => void;
}

export const WatchedRun = createContext<Watched | undefined>(undefined);

/** The run whose page this is, and the instance that is shown beside it. */
export function useWatched(): Watched {
  const watched = use(WatchedRun);
  if (!watched) throw new Error("this belongs on a run's page");
  return watched;
}
