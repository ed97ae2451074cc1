import { QueryClient, QueryObserver } from "@tanstack/react-query";
import { expect, test } from "vitest";
import { refetchAfterChange } from "./changes";

test("changes that come during a fetch are read by one more", async () => {
  const client = new QueryClient();
  let phase = "Running";
  let fetches = 0;
  async function queryFn() {
    const seen = phase;
    fetches++;
    await new Promise((done) => setTimeout(done));
    return seen;
  }
  const stop = new QueryObserver(client, { queryKey: ["runs"], queryFn }).subscribe(() => {});

  phase = "Succeeded";
  await Promise.all([refetchAfterChange(client, "runs"), refetchAfterChange(client, "runs")]);
  expect([client.getQueryData(["runs"]), fetches]).toEqual(["Succeeded", 2]);
  stop();
});
