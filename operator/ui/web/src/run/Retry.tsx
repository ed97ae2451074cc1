import { RotateCcw } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, unwrap } from "../api/client";
import type { RunRef } from "../api/types";
import { Button } from "../components/Button";
import { Confirm } from "../components/Confirm";
import { runLink } from "../shell/links";

/** Starts a run that reuses this one's finished work, and opens it. */
export function Retry({ run, from }: { run: RunRef; from?: string }) {
  const navigate = useNavigate();
  const [asking, setAsking] = useState(false);

  async function retry() {
    const request = { params: { path: run }, body: { from } };
    const { metadata } = await unwrap(api.POST("/api/projects/{project}/runs/{run}/retry", request));
    await navigate(runLink({ ...run, run: metadata.name ?? "" }));
  }

  return (
    <>
      <Button look={from ? "quiet" : undefined} icon={RotateCcw} onClick={() => setAsking(true)}>
        {from ? "Retry from here" : "Retry"}
      </Button>
      {asking && (
        <Confirm
          title={from ? `Retry from ${from}?` : `Retry ${run.run}?`}
          verb="Start the retry"
          action={retry}
          onClose={() => setAsking(false)}
        >
          This starts a new run from today's definitions. It reuses finished work that has not changed
          {from && <>, but runs {from} and all that follows it afresh</>}. Gates are asked again.
        </Confirm>
      )}
    </>
  );
}
