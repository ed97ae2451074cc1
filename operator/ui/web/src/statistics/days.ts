import type { WorkflowStatistics } from "../api/types";

export type Day = NonNullable<WorkflowStatistics["days"]>[number];

/** Each day of a period in UTC, so that a quiet one takes its room in a chart. */
export function everyDay(days: Day[], from: string, to: string): Day[] {
  const all: Day[] = [];
  for (let time = Date.parse(from.slice(0, 10)); time <= Date.parse(to); time += 86_400_000) {
    const date = new Date(time).toISOString().slice(0, 10);
    all.push(
      days.find((it) => it.date === date) ?? {
        date,
        runs: 0,
        succeeded: 0,
        failed: 0,
        costUsd: 0,
        tokens: 0,
        decisions: 0,
      },
    );
  }
  return all;
}
