import { type ReactNode, useId } from "react";

/** What ties a control to its label, hint and error. Spread it on the control. */
export interface ControlProps {
  id: string;
  "aria-describedby": string;
  "aria-invalid": boolean;
  "aria-required": boolean;
}

interface Props {
  label: string;
  hint?: ReactNode;
  error?: string;
  required?: boolean;
  children: (control: ControlProps) => ReactNode;
}

export function Field({ label, hint, error, required = false, children }: Props) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id} className={required ? "required" : undefined}>
        {label}
      </label>
      {children({ id, "aria-describedby": `${id}-about`, "aria-invalid": Boolean(error), "aria-required": required })}
      <Remarks id={`${id}-about`} hint={hint} error={error} />
    </div>
  );
}

export function Remarks({ id, hint, error }: { id?: string; hint?: ReactNode; error?: string }) {
  return (
    <div id={id} className="small" hidden={!hint && !error}>
      {error && (
        <p className="toned" data-tone="bad" role="alert">
          {error}
        </p>
      )}
      {hint && <p className="muted">{hint}</p>}
    </div>
  );
}
