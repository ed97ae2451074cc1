import { useEffect, useState } from "react";
import { batched, type Connection, subscribe } from "../api/stream";
import type { NodeStatus, RunRef, RunView } from "../api/types";
import { runUrl } from "../api/urls";

/** Every instance of a run, by its path. */
export type Instances = ReadonlyMap<string, NodeStatus>;

export type LiveRun = Omit<RunView, "nodes"> & { instances: Instances };

interface Update {
  /** It has all the instances, and not only those that have changed. */
  whole: boolean;
  view: RunView;
}

export function updated(run: LiveRun | undefined, updates: Update[]): LiveRun | undefined {
  const instances = new Map(run?.instances);
  let latest = run;
  for (const { whole, view } of updates) {
    const { nodes, ...rest } = view;
    if (whole) instances.clear();
    for (const node of nodes) instances.set(node.name, node);
    latest = { ...rest, instances };
  }
  return latest;
}

/** A run as it goes on. Each connection starts with all of it, so none leaves a gap. */
export function useLiveRun(ref: RunRef) {
  const url = `${runUrl(ref)}/events`;
  const [run, setRun] = useState<LiveRun>();
  const [connection, onConnection] = useState<Connection>({ state: "connecting" });
  useEffect(() => {
    const updates = batched<Update>((all) => setRun((earlier) => updated(earlier, all)));
    const on = {
      snapshot: (view: RunView) => updates.push({ whole: true, view }),
      change: (view: RunView) => updates.push({ whole: false, view }),
    };
    const stop = subscribe({ url: () => url, on, onConnection });
    return () => {
      stop();
      updates.cancel();
    };
  }, [url]);
  return { run, connection };
}
