import { useQuery } from "@tanstack/react-query";
import { Server } from "lucide-react";
import { api, unwrap } from "../api/client";
import { Card } from "../components/Card";
import { Empty } from "../components/Empty";
import { Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Page } from "../components/Page";
import { useProject, useSession } from "../shell/project";
import { Capabilities } from "./Capabilities";
import { RunnerCard } from "./RunnerCard";

export default function RunnersPage() {
  const project = useProject();
  const isLocal = useSession().mode === "local";
  const request = { params: { path: { project } } };
  const runners = useQuery({
    queryKey: ["runners", project],
    queryFn: () => unwrap(api.GET("/api/projects/{project}/runners", request)),
    refetchInterval: 5000,
  });
  const uses = useQuery({
    queryKey: ["capabilities", project],
    queryFn: () => unwrap(api.GET("/api/projects/{project}/capabilities", request)),
    refetchInterval: 60_000,
  });
  const usesOn = (runner: string | undefined) => (uses.data ?? []).filter((it) => (it.runner ?? undefined) === runner);

  return (
    <Page title="Runners" about="The paired machines and warm pools that take this project's work.">
      {uses.error && !runners.error && (
        <Notice tone="warn">When capabilities were last used is unknown: {uses.error.message}</Notice>
      )}
      <Loaded query={runners}>
        {(all) => (
          <>
            {all.length === 0 && <None isLocal={isLocal} />}
            <div className="cards">
              {all.map((runner) => (
                <RunnerCard key={runner.metadata.name} runner={runner} uses={usesOn(runner.metadata.name ?? "")} />
              ))}
              {usesOn(undefined).length > 0 && (
                <Card title={isLocal ? "This machine" : "Pods"}>
                  <Capabilities claimed={[]} uses={usesOn(undefined)} />
                </Card>
              )}
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function None({ isLocal }: { isLocal: boolean }) {
  return (
    <div className="card">
      <Empty icon={Server} title="No Runners">
        {isLocal ? (
          "With no cluster, every attempt runs on this machine."
        ) : (
          <>
            Each attempt gets a pod of its own. To add a machine, run <code>remit runner pair NAME</code>.
          </>
        )}
      </Empty>
    </div>
  );
}
