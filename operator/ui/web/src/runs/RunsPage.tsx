import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight, CirclePlay, Play, SearchX } from "lucide-react";
import { useState } from "react";
import { useRefetchOnChange } from "../api/changes";
import { api, unwrap } from "../api/client";
import { Button, IconButton } from "../components/Button";
import { Empty } from "../components/Empty";
import { Loaded } from "../components/Loaded";
import { Page } from "../components/Page";
import { count } from "../format/numbers";
import { useAddress } from "../shell/address";
import { useProject } from "../shell/project";
import { type Filter, RunFilters } from "./RunFilters";
import { RunTable } from "./RunTable";
import { StartRun } from "./StartRun";

const PAGE = 50;

export function RunsPage() {
  const project = useProject();
  const [{ search, phase, workflow, deleted }, setAddress] = useAddress<keyof Filter>();
  /** The cursor of each page after the first, up to the one that is shown. */
  const [cursors, setCursors] = useState<string[]>([]);
  const [starting, setStarting] = useState(false);

  const query = { search, phase, workflow, deleted: deleted ? true : undefined, after: cursors.at(-1), limit: PAGE };
  const runs = useQuery({
    queryKey: ["runs", project, query],
    queryFn: () => unwrap(api.GET("/api/projects/{project}/runs", { params: { path: { project }, query } })),
    placeholderData: keepPreviousData,
  });
  useRefetchOnChange(project, "runs");

  function setFilter(changes: Filter) {
    setAddress(changes);
    setCursors([]);
  }

  const start = (
    <Button look="primary" icon={Play} onClick={() => setStarting(true)}>
      Start a run
    </Button>
  );
  const nothing =
    search || phase || workflow || deleted ? (
      <Empty icon={SearchX} title="No run matches these filters" />
    ) : (
      <Empty icon={CirclePlay} title="No runs yet">
        Start one here, or from the command line. It appears as soon as it exists.
      </Empty>
    );

  return (
    <Page title="Runs" actions={start}>
      <RunFilters
        filter={{ search, phase, workflow, deleted }}
        workflows={runs.data?.workflows ?? []}
        onChange={setFilter}
      />
      <Loaded query={runs}>
        {({ items, total, next }) => (
          <>
            <div className="card">{items.length > 0 ? <RunTable runs={items} /> : nothing}</div>
            {total > 0 && (
              <nav className="row" aria-label="Pages">
                <span className="grow muted">
                  {count(Math.min(total, cursors.length * PAGE + 1))} to{" "}
                  {count(Math.min(total, cursors.length * PAGE + items.length))} of {count(total)}
                </span>
                <IconButton
                  icon={ChevronLeft}
                  label="Newer runs"
                  disabled={cursors.length === 0}
                  onClick={() => setCursors(cursors.slice(0, -1))}
                />
                <IconButton
                  icon={ChevronRight}
                  label="Older runs"
                  disabled={!next || runs.isPlaceholderData}
                  onClick={() => next && setCursors([...cursors, next])}
                />
              </nav>
            )}
          </>
        )}
      </Loaded>
      {starting && <StartRun workflow={workflow} onClose={() => setStarting(false)} />}
    </Page>
  );
}
