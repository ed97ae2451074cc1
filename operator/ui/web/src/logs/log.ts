import { useEffect, useState } from "react";
import { batched, type Connection, subscribe } from "../api/stream";
import type { LogBatch, LogEntry } from "../api/types";

/** Browsers cannot scroll an element that is much taller than this many rows. */
const MAX_ENTRIES = 500_000;

export interface Log {
  entries: LogEntry[];
  /** How many of the oldest have been let go. */
  dropped: number;
}

// oxlint-disable-next-line no-control-regex -- a terminal's colours and cursor moves
const ESCAPES = /\u001b\[[0-9;?]*[A-Za-z]/g;

export function appended(log: Log, batches: LogBatch[], limit = MAX_ENTRIES): Log {
  const added = batches
    .flatMap(({ entries = [] }) => entries)
    .map((it) => ({ ...it, text: it.text.replace(ESCAPES, "") }));
  const entries = log.entries.concat(added);
  const excess = Math.max(0, entries.length - limit);
  return { entries: excess ? entries.slice(excess) : entries, dropped: log.dropped + excess };
}

/** The log at `url`, as it is written. Give its component `url` as a key, since it only ever grows. */
export function useLog(url: string) {
  const [log, setLog] = useState<Log>({ entries: [], dropped: 0 });
  const [connection, onConnection] = useState<Connection>({ state: "connecting" });
  useEffect(() => {
    let next = 0;
    const batches = batched<LogBatch>((all) => setLog((earlier) => appended(earlier, all)));
    function batch(it: LogBatch) {
      if (it.sequence < next) return;
      next = it.sequence + 1;
      batches.push(it);
    }
    const stop = subscribe({ url: () => `${url}?from=${next}`, on: { batch }, onConnection });
    return () => {
      stop();
      batches.cancel();
    };
  }, [url]);
  return { ...log, connection };
}
