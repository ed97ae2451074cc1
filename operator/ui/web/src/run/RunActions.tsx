import { useMutation } from "@tanstack/react-query";
import { Ban, Pause, Play } from "lucide-react";
import { useState } from "react";
import { api, unwrap } from "../api/client";
import type { RunRef } from "../api/types";
import { Button } from "../components/Button";
import { Confirm } from "../components/Confirm";
import { ErrorNotice } from "../components/Notice";
import { isFinished } from "../components/Phase";
import type { LiveRun } from "./live";
import { Retry } from "./Retry";

export function RunActions({ run, live }: { run: RunRef; live: LiveRun }) {
  const [cancelling, setCancelling] = useState(false);
  const steer = (verb: "cancel" | "suspend" | "resume") =>
    unwrap(api.POST(`/api/projects/{project}/runs/{run}/${verb}`, { params: { path: run } }));
  const pause = useMutation({ mutationFn: steer });

  const { spec, status } = live.run;
  if (isFinished(status?.phase ?? "Queued")) return <Retry run={run} />;
  const isHeld = spec.suspend || (live.idle && !["AwaitingApproval", "DeadLettered"].includes(status?.phase ?? ""));
  return (
    <>
      <ErrorNotice error={pause.error} />
      <Button
        icon={isHeld ? Play : Pause}
        disabled={pause.isPending}
        onClick={() => pause.mutate(isHeld ? "resume" : "suspend")}
      >
        {isHeld ? "Resume" : "Suspend"}
      </Button>
      <Button look="danger" icon={Ban} disabled={spec.cancel} onClick={() => setCancelling(true)}>
        Cancel
      </Button>
      {cancelling && (
        <Confirm
          title={`Cancel ${run.run}?`}
          verb="Cancel the run"
          danger
          action={() => steer("cancel")}
          onClose={() => setCancelling(false)}
        >
          Its attempts are stopped, and it cannot be resumed. A retry reuses the work that has finished.
        </Confirm>
      )}
    </>
  );
}
