import type { Day } from "../api/types";
import { compact, count, dollars } from "../format/numbers";
import { BarChart } from "./BarChart";

const dayFormat = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

export function UseOverTime({ days }: { days: Day[] }) {
  const labels = days.map(({ date }) => dayFormat.format(new Date(date)));
  const series = (name: string, colour: string, read: (day: Day) => number) => ({
    name,
    colour,
    values: days.map(read),
  });
  const runs = [
    series("Succeeded", "--good-fill", (it) => it.succeeded),
    series("Failed", "--bad-fill", (it) => it.failed),
    series("Other", "--line-strong", (it) => it.runs - it.succeeded - it.failed),
  ];
  return (
    <div className="charts">
      <BarChart title="Runs a day" labels={labels} series={runs} format={count} />
      <BarChart
        title="Cost a day"
        labels={labels}
        series={[series("Cost", "--accent", (it) => Number(it.costUsd))]}
        format={dollars}
        fractions
      />
      <BarChart
        title="Tokens a day"
        labels={labels}
        series={[series("Tokens", "--busy-fill", (it) => it.tokens)]}
        format={compact}
      />
      <BarChart
        title="Decisions a day"
        labels={labels}
        series={[series("Decisions", "--warn-fill", (it) => it.decisions)]}
        format={count}
      />
    </div>
  );
}
