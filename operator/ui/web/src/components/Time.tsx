import { useSyncExternalStore } from "react";
import { duration, relative } from "../format/time";

/** One timer for all that shows the time, which runs only while something does. */
const watchers = new Set<() => void>();
let timer: ReturnType<typeof setInterval> | undefined;

function watch(onTick: () => void) {
  watchers.add(onTick);
  timer ??= setInterval(() => watchers.forEach((watcher) => watcher()), 1000);
  return () => {
    watchers.delete(onTick);
    if (watchers.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}

/** The time, rounded up to the second. Unless `ticking`, it is 0 and causes no render. */
export function useNow(ticking = true): number {
  return useSyncExternalStore(watch, () => (ticking ? Math.ceil(Date.now() / 1000) * 1000 : 0));
}

/** `3m ago` or `in 2d`, with the exact time on hover. */
export function Ago({ time }: { time: string }) {
  const text = useSyncExternalStore(watch, () => relative(Date.parse(time), Date.now()));
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {text}
    </time>
  );
}

/** How long something took, or has taken so far. */
export function Elapsed({ from, to }: { from?: string | null; to?: string | null }) {
  const now = useNow(Boolean(from) && !to);
  return from ? <>{duration((to ? Date.parse(to) : now) - Date.parse(from))}</> : null;
}
