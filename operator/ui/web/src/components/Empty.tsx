import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface Props {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

/** Says why there is nothing to show, and what to do about it. */
export function Empty({ icon: Icon, title, action, children }: Props) {
  return (
    <div className="empty">
      <Icon aria-hidden />
      <strong>{title}</strong>
      {children && <div>{children}</div>}
      {action}
    </div>
  );
}
