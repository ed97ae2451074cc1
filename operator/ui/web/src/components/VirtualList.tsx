import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useEffect, useRef } from "react";

interface Props<T> {
  label: string;
  items: readonly T[];
  /** A row's usual height. Rows are measured as they appear. */
  rowHeight: number;
  /** Keeps the last row in view. */
  follow?: boolean;
  /** The reader has scrolled back, or to the end. */
  onFollow?: (follow: boolean) => void;
  className?: string;
  children: (item: T, index: number) => ReactNode;
}

/** A list of any length, of which only the rows in view are in the document. */
export function VirtualList<T>({ label, items, rowHeight, follow, onFollow, className = "", children }: Props<T>) {
  const frame = useRef<HTMLDivElement>(null);
  const gap = useRef({ top: 0, below: 0 });
  // oxlint-disable-next-line react/incompatible-library -- React's compiler is not in use
  const rows = useVirtualizer({
    count: items.length,
    getScrollElement: () => frame.current,
    estimateSize: () => rowHeight,
    overscan: 12,
  });
  const height = rows.getTotalSize();

  useEffect(() => {
    if (follow) frame.current?.scrollTo({ top: height });
  }, [follow, height]);

  function onScroll({ scrollTop: top, scrollHeight, clientHeight }: HTMLElement) {
    const below = scrollHeight - clientHeight - top;
    // Rows that are added or measured move the end too, so only a move away from it counts as the reader's.
    if (below < 2) onFollow?.(true);
    else if (top < gap.current.top && below > gap.current.below) onFollow?.(false);
    gap.current = { top, below };
  }

  return (
    <div
      ref={frame}
      className={`virtual ${className}`}
      role="group"
      aria-label={label}
      tabIndex={0}
      onScroll={(event) => onScroll(event.currentTarget)}
    >
      <div style={{ height }}>
        {rows.getVirtualItems().map(({ key, index, start }) => (
          <div key={key} ref={rows.measureElement} data-index={index} style={{ transform: `translateY(${start}px)` }}>
            {children(items[index] as T, index)}
          </div>
        ))}
      </div>
    </div>
  );
}
