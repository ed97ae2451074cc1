import type { Tone } from "./Badge";

interface Props {
  label: string;
  value: number;
  /** Shown fainter, after the value. */
  reserved?: number;
  max: number;
  tone?: Tone;
}

export function Meter({ label, value, reserved = 0, max, tone = "busy" }: Props) {
  const share = (part: number) => ({ width: `${max > 0 ? Math.min(100, (100 * part) / max) : 0}%` });
  return (
    <div
      className="meter"
      data-tone={tone}
      role="meter"
      aria-label={label}
      aria-valuemin={0}
      aria-valuemax={max}
      aria-valuenow={Math.min(value, max)}
    >
      <span style={share(value)} />
      <span style={share(reserved)} />
    </div>
  );
}
