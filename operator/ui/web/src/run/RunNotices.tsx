import { useEffect } from "react";
import { Link } from "react-router";
import { queries } from "../api/client";
import type { Connection } from "../api/stream";
import type { RunRef } from "../api/types";
import { Notice } from "../components/Notice";
import { isFinished } from "../components/Phase";
import { count } from "../format/numbers";
import { reviewLink } from "../shell/links";
import { waitsForPerson } from "./attention";
import type { LiveRun } from "./live";

/** What the reader should know before looking at the graph. */
export function RunNotices({ run, live, connection }: { run: RunRef; live: LiveRun; connection: Connection }) {
  const { spec, status } = live.run;
  const [first, ...others] = [...live.instances.values()].filter(waitsForPerson);
  const waiting = first?.name;
  // The inbox's count is otherwise up to a minute old.
  useEffect(() => {
    if (waiting) void queries.invalidateQueries({ queryKey: ["inbox"] });
  }, [waiting]);
  const isOver = isFinished(status?.phase ?? "Queued");
  return (
    <>
      {connection.state === "interrupted" && (
        <Notice tone="warn">The connection is lost, so this may be out of date. Trying again.</Notice>
      )}
      {connection.state === "refused" && (
        <Notice tone="bad">This page no longer updates: {connection.error.message}</Notice>
      )}
      {live.partial && <Notice>Only some nodes are shown: {live.partial}</Notice>}
      {status?.phase === "Failed" && <Notice tone="bad">{status.message ?? status.reason}</Notice>}
      {!isOver && spec.suspend && <Notice>This run is suspended: attempts finish, and nothing new starts.</Notice>}
      {!isOver && !spec.suspend && live.idle && !first && (
        <Notice>No process is driving this run. Resume it to go on.</Notice>
      )}
      {first && (
        <Notice
          tone="warn"
          action={
            <Link className="button primary" to={reviewLink(run, first.name)}>
              Review
            </Link>
          }
        >
          <strong>{first.name}</strong> waits for {first.waiting?.message.replace(/[^.?!]$/, "$&.")}
          {others.length > 0 && ` Others that wait: ${count(others.length)}.`}
        </Notice>
      )}
    </>
  );
}
