import type { ControlProps } from "../components/Field";
import { JsonInput } from "./JsonInput";
import { type Schema, shapeOf } from "./schema";

interface Props extends ControlProps {
  schema: Schema;
  value: unknown;
  onChange: (value: unknown) => void;
}

/** The input for one value. Left empty, it gives `undefined`. */
export function Control({ schema, value, onChange, ...control }: Props) {
  switch (shapeOf(schema)) {
    case "choice":
      return (
        <select
          {...control}
          value={JSON.stringify(value) ?? ""}
          onChange={({ target }) => onChange(target.value ? JSON.parse(target.value) : undefined)}
        >
          <option value="">Not set</option>
          {schema.enum?.map((option: unknown) => (
            <option key={JSON.stringify(option)} value={JSON.stringify(option)}>
              {typeof option === "string" ? option : JSON.stringify(option)}
            </option>
          ))}
        </select>
      );
    case "boolean":
      return (
        <input
          {...control}
          type="checkbox"
          checked={value === true}
          onChange={({ target }) => onChange(target.checked)}
        />
      );
    case "number":
      return (
        <input
          {...control}
          type="number"
          step={schema.type === "integer" ? 1 : "any"}
          value={typeof value === "number" ? value : ""}
          onChange={({ target }) => onChange(target.value === "" ? undefined : target.valueAsNumber)}
        />
      );
    case "string":
      return (
        <textarea
          {...control}
          rows={(schema.maxLength ?? 0) > 2000 ? 4 : 1}
          value={typeof value === "string" ? value : ""}
          onChange={({ target }) => onChange(target.value || undefined)}
        />
      );
    default:
      return <JsonInput {...control} value={value} onChange={onChange} />;
  }
}
