import { useEffect, useRef } from "react";

export type Filter = Partial<Record<"search" | "phase" | "workflow" | "deleted", string>>;

const phaseGroups = {
  "Any phase": "",
  "In progress": "Queued,Running",
  "Waiting for a person": "AwaitingApproval,DeadLettered",
  Succeeded: "Succeeded",
  Failed: "Failed",
  Cancelled: "Cancelled",
};

interface Props {
  filter: Filter;
  workflows: string[];
  onChange: (changes: Filter) => void;
}

export function RunFilters({
  filter: { search = "", phase = "", workflow = "", deleted },
  workflows,
  onChange,
}: Props) {
  const box = useRef<HTMLInputElement>(null);
  const pause = useRef<ReturnType<typeof setTimeout>>(undefined);

  // The address lags behind the keys, so it sets the box only when something else has changed it.
  useEffect(() => {
    if (box.current && box.current !== document.activeElement) box.current.value = search;
  }, [search]);
  useEffect(() => () => clearTimeout(pause.current), []);

  function type(text: string) {
    clearTimeout(pause.current);
    pause.current = setTimeout(() => onChange({ search: text }), 200);
  }

  return (
    <div className="row wrap" role="search">
      <input
        ref={box}
        type="search"
        aria-label="Search runs"
        placeholder="Search runs"
        size={28}
        onChange={({ target }) => type(target.value)}
      />
      <select aria-label="Phase" value={phase} onChange={({ target }) => onChange({ phase: target.value })}>
        {Object.entries(phaseGroups).map(([label, value]) => (
          <option key={label} value={value}>
            {label}
          </option>
        ))}
      </select>
      <select aria-label="Workflow" value={workflow} onChange={({ target }) => onChange({ workflow: target.value })}>
        <option value="">Any workflow</option>
        {[...new Set([...workflows, workflow])].filter(Boolean).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <label className="row muted">
        <input
          type="checkbox"
          checked={Boolean(deleted)}
          onChange={({ target }) => onChange({ deleted: target.checked ? "true" : "" })}
        />
        Only deleted
      </label>
    </div>
  );
}
