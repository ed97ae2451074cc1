interface Props {
  label: string;
  /** What it shows, if that is shorter than the label. */
  prompt?: string;
  options: { value: string; label?: string; about?: string }[];
  onPick: (value: string) => void;
}

/** A select that acts on a choice, and keeps none. */
export function Picker({ label, prompt = label, options, onPick }: Props) {
  if (options.length === 0) return null;
  return (
    <select className="picker" aria-label={label} value="" onChange={({ target }) => onPick(target.value)}>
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
