import type { KeyboardEvent } from "react";

interface Props {
  label: string;
  /** What it shows, if that is shorter than the label. */
  prompt?: string;
  options: { value: string; label?: string; about?: string }[];
  onPick: (value: string) => void;
}

/** On a closed select, an arrow or a letter picks at once. Where a pick is an action, they open the list instead. */
export function openFirst(event: KeyboardEvent<HTMLSelectElement>) {
  const picks = /^(\S|Arrow\w+|Home|End|Page\w+)$/.test(event.key) && !(event.ctrlKey || event.metaKey || event.altKey);
  if (!picks || !("showPicker" in HTMLSelectElement.prototype)) return;
  event.preventDefault();
  event.currentTarget.showPicker();
}

/** A select that acts on a choice, and keeps none. */
export function Picker({ label, prompt = label, options, onPick }: Props) {
  if (options.length === 0) return null;
  return (
    <select
      className="picker"
      aria-label={label}
      value=""
      onKeyDown={openFirst}
      onChange={({ target }) => onPick(target.value)}
    >
      <option value="" disabled>
        {prompt}…
      </option>
      {options.map(({ value, label = value, about }) => (
        <option key={value} value={value} title={about}>
          {label}
        </option>
      ))}
    </select>
  );
}
