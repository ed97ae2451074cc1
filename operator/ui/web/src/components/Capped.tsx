import { type ReactNode, useState } from "react";
import { count } from "../format/numbers";
import { Button } from "./Button";

interface Props<T> {
  items: readonly T[];
  step: number;
  children: (shown: T[]) => ReactNode;
}

/** Shows the first `step` items, and more on request. */
export function Capped<T>({ items, step, children }: Props<T>) {
  const [limit, setLimit] = useState(step);
  return (
    <>
      {children(items.slice(0, limit))}
      {items.length > limit && (
        <Button look="quiet" onClick={() => setLimit(limit + step)}>
          Show more ({count(items.length - limit)} left)
        </Button>
      )}
    </>
  );
}
