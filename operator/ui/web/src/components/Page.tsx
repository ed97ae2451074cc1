import type { ReactNode } from "react";

interface Props {
  title: string;
  /** Beside the title. */
  badge?: ReactNode;
  /** Under the title. */
  about?: ReactNode;
  actions?: ReactNode;
  className?: string;
  children: ReactNode;
}

export function Page({ title, badge, about, actions, className = "", children }: Props) {
  return (
    <div className={`page ${className}`}>
      <title>{`${title} · Remit`}</title>
      <header className="page-header">
        <div className="stack tight">
          <div className="row wrap">
            <h1>{title}</h1>
            {badge}
          </div>
          {about && <div className="muted">{about}</div>}
        </div>
        {actions && <div className="row wrap">{actions}</div>}
      </header>
      {children}
    </div>
  );
}
