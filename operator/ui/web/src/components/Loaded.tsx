import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, LoaderCircle, Lock, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { statusOf } from "../api/error";
import { capitalised } from "../format/words";
import { Button } from "./Button";
import { Empty } from "./Empty";
import { Notice } from "./Notice";

/** Draws a query's data once there is any, and otherwise says why there is none. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  if (query.data === undefined) {
    return query.error ? <Failed error={query.error} retry={() => void query.refetch()} /> : <Loading />;
  }
  return (
    <>
      {query.error && <Notice tone="warn">This may be out of date: {query.error.message}</Notice>}
      {children(query.data)}
    </>
  );
}

export function Loading() {
  return (
    <div className="empty" role="status">
      <LoaderCircle className="spin" aria-hidden />
      <span className="unseen">Loading</span>
    </div>
  );
}

export function Failed({ error, retry }: { error: Error; retry?: () => void }) {
  const status = statusOf(error);
  const [icon, title] =
    status === 403
      ? [Lock, "You do not have access to this"]
      : status === 404
        ? [SearchX, "Not found"]
        : [CircleAlert, "This could not be loaded"];
  return (
    <div role="alert">
      <Empty icon={icon} title={title} action={retry && <Button onClick={retry}>Try again</Button>}>
        {capitalised(error.message)}
      </Empty>
    </div>
  );
}
