import { useState } from "react";
import type { ControlProps } from "../components/Field";

interface Props extends ControlProps {
  value: unknown;
  onChange: (value: unknown) => void;
}

/** Any value, written as JSON. Text that does not parse keeps its form from being submitted. */
export function JsonInput({ value, onChange, ...control }: Props) {
  const written = JSON.stringify(value, null, 2) ?? "";
  const [draft, setDraft] = useState({ text: written, of: written });

  function edit(area: HTMLTextAreaElement) {
    try {
      const parsed: unknown = area.value.trim() ? JSON.parse(area.value) : undefined;
      area.setCustomValidity("");
      setDraft({ text: area.value, of: JSON.stringify(parsed, null, 2) ?? "" });
      onChange(parsed);
    } catch (error) {
      area.setCustomValidity(`This is not JSON: ${(error as Error).message}`);
      setDraft({ text: area.value, of: written });
    }
  }

  return (
    <textarea
      {...control}
      className="mono"
      rows={4}
      placeholder="JSON"
      spellCheck={false}
      value={draft.of === written ? draft.text : written}
      onChange={(event) => edit(event.target)}
    />
  );
}
