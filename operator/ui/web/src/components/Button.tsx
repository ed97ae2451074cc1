import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

interface Props extends ComponentProps<"button"> {
  look?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
}

export function Button({ look, icon: Icon, children, ...rest }: Props) {
  return (
    <button type="button" className={`button ${look ?? ""}`} {...rest}>
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

/** A button that shows only its icon. */
export function IconButton({ label, ...rest }: Props & { label: string; icon: LucideIcon }) {
  return <Button look="quiet" aria-label={label} title={label} {...rest} />;
}
