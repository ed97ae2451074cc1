import type { ReactNode } from "react";

interface Props {
  title: ReactNode;
  aside?: ReactNode;
  /** The content reaches the card's edges, as a table does. */
  flush?: boolean;
  id?: string;
  children: ReactNode;
}

export function Card({ title, aside, flush, id, children }: Props) {
  return (
    <section className="card" id={id}>
      <header>
        <h2 className="row">{title}</h2>
        {aside}
      </header>
      {flush ? children : <div className="padded stack">{children}</div>}
    </section>
  );
}

/** A titled part of a card or a panel. */
export function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="stack tight">
      <h3 className="caption">{title}</h3>
      {children}
    </section>
  );
}
