import { checkSession } from "./client";
import { Refusal } from "./error";

const RETRY_MS = 3000;

export type Connection =
  { state: "connecting" | "live" | "interrupted" | "ended" } | { state: "refused"; error: Error };

interface Subscription<Events> {
  /** Asked again for each new connection, so that it can name where to go on. */
  url: () => string;
  on: { [Name in keyof Events]: (data: Events[Name]) => void };
  onConnection?: (connection: Connection) => void;
}

/**
 * Follows server-sent events until the server ends or refuses them, or the returned function is called.
 *
 * A browser has only six connections to a host, so a hidden tab gives its own up.
 */
export function subscribe<Events>({ url, on, onConnection }: Subscription<Events>): () => void {
  const stopped = new AbortController();
  let source: EventSource | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;

  function disconnect() {
    source?.close();
    clearTimeout(retry);
  }

  function stop() {
    disconnect();
    stopped.abort();
  }

  function refuse(error: Refusal) {
    stop();
    checkSession(error);
    onConnection?.({ state: "refused", error });
  }

  function connect() {
    disconnect();
    if (document.hidden || stopped.signal.aborted) return;
    source = new EventSource(url());
    for (const [name, handle] of Object.entries<(data: never) => void>(on)) {
      source.addEventListener(name, ({ data }) => handle(JSON.parse(data) as never));
    }
    source.addEventListener("open", () => onConnection?.({ state: "live" }));
    source.addEventListener("problem", ({ data }) => refuse(new Refusal(JSON.parse(data))));
    source.addEventListener("end", () => {
      stop();
      onConnection?.({ state: "ended" });
    });
    source.addEventListener("error", () => {
      onConnection?.({ state: "interrupted" });
      if (source?.readyState === EventSource.CLOSED) void findCause();
    });
  }

  /** EventSource gives up on any status but 200, and does not say which it was. */
  async function findCause() {
    const response = await fetch(url(), { signal: stopped.signal }).catch(() => undefined);
    const isFinal = response && response.status >= 400 && response.status < 500 && response.status !== 429;
    if (isFinal) return refuse(await Refusal.of(response));
    void response?.body?.cancel();
    retry = setTimeout(connect, RETRY_MS);
  }

  document.addEventListener("visibilitychange", connect, { signal: stopped.signal });
  connect();
  return stop;
}

/** Gathers what arrives in a burst, so that a fast stream costs a few renders a second. */
export function batched<T>(flush: (items: T[]) => void) {
  let items: T[] = [];
  let timer: ReturnType<typeof setTimeout> | undefined;
  const drain = () => {
    const gathered = items;
    items = [];
    timer = gathered.length > 0 ? setTimeout(drain, 150) : undefined;
    if (gathered.length > 0) flush(gathered);
  };
  return {
    push(item: T) {
      items.push(item);
      if (!timer) drain();
    },
    cancel: () => clearTimeout(timer),
  };
}
