import "./statistics.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { api, unwrap } from "../api/client";
import { Empty } from "../components/Empty";
import { Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Page } from "../components/Page";
import { useAddress } from "../shell/address";
import { useProject } from "../shell/project";
import { Comparison } from "./Comparison";

import { Figures } from "./Figures";
import { RepeatedFailures } from "./RepeatedFailures";
import { UseOverTime } from "./UseOverTime";

const periods = [7, 30, 90];

export default function StatisticsPage() {
  const project = useProject();
  const [address, setAddress] = useAddress<"days" | "workflow">();
  const days = periods.find((it) => it === Number(address.days)) ?? 30;
  const statistics = useQuery({
    queryKey: ["statistics", project, days],
    queryFn: () =>
      unwrap(api.GET("/api/projects/{project}/statistics", { params: { path: { project }, query: { days } } })),
    placeholderData: keepPreviousData,
  });
  const period = (
    <select aria-label="Period" value={days} onChange={({ target }) => setAddress({ days: target.value })}>
      {periods.map((it) => (
        <option key={it} value={it}>
          Last {it} days
        </option>
      ))}
    </select>
  );
  return (
    <Page title="Statistics" actions={period}>
      <Loaded query={statistics}>
        {({ workflows, omitted }) => {
          const busiest = workflows.toSorted((a, b) => b.runs - a.runs);
          const chosen = busiest.find((it) => it.workflow === address.workflow) ?? busiest[0];
          return (
            <>
              {omitted.length > 0 && <Notice tone="warn">Not everything is counted: {omitted.join("; ")}</Notice>}
              {chosen ? (
                <>
                  <Comparison
                    workflows={busiest}
                    chosen={chosen.workflow}
                    onChoose={(workflow) => setAddress({ workflow })}
                  />
                  <h2 className="statistics-title">{chosen.workflow}</h2>
                  <Figures of={chosen} />
                  <UseOverTime days={chosen.days} />
                  <RepeatedFailures of={chosen} />
                </>
              ) : (
                <div className="card">
                  <Empty icon={ChartColumn} title="No runs in this period">
                    Choose a longer one, or start a run.
                  </Empty>
                </div>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
