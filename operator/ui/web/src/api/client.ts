import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import { Refusal, statusOf, unreachable } from "./error";
import type { paths } from "./schema";

export const api = createClient<paths>();

/** The answer to a call of `api`. It throws a `Refusal` for any status but success. */
export async function unwrap<T>(call: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await call.catch(unreachable);
  if (!response.ok) throw new Refusal(error, response.status);
  return data as T;
}

/** Asks again who is signed in, so that a session that has run out leads to the sign-in page. */
export function checkSession(error: Error) {
  if (statusOf(error) === 401) void queries.invalidateQueries({ queryKey: ["session"] });
}

export const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: (error, query) => query.queryKey[0] !== "session" && checkSession(error) }),
  mutationCache: new MutationCache({ onError: checkSession }),
  defaultOptions: {
    // Loopback works with no network, and a Decision must never be queued to go out later.
    queries: { networkMode: "always", retry: (failures, error) => failures < 2 && (statusOf(error) ?? 500) >= 500 },
    mutations: { networkMode: "always" },
  },
});
