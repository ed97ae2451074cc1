import { Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { Button, IconButton } from "../components/Button";
import { Field, Remarks } from "../components/Field";
import { sentence } from "../format/words";
import { Control } from "./Control";
import {
  initialValue,
  isObject,
  pointerTo,
  problemAt,
  type Problems,
  propertiesOf,
  type Schema,
  shapeOf,
} from "./schema";

interface Props {
  /** The name of the whole, shown unless it is an object with a field for each property. */
  label: string;
  schema: Schema;
  value: unknown;
  problems?: Problems;
  onChange: (value: unknown) => void;
}

interface PartProps extends Props {
  pointer: string;
  required?: boolean;
}

/** The fields for a value of a JSON Schema. Properties that the schema does not name are kept as they are. */
export function SchemaForm(props: Props) {
  if (shapeOf(props.schema) !== "object") return <Part {...props} pointer="" />;
  return (
    <div className="stack">
      <Properties {...props} pointer="" required />
      <Remarks error={problemAt(props.problems ?? {}, "", props.schema)} />
    </div>
  );
}

function Part(props: PartProps) {
  const { label, schema, value, problems, pointer, required, onChange } = props;
  const remarks = { hint: schema.description as string | undefined, error: problemAt(problems ?? {}, pointer, schema) };
  const group = (content: ReactNode) => (
    <fieldset className="stack">
      <legend className={required ? "required" : undefined}>{label}</legend>
      <Remarks {...remarks} />
      {content}
    </fieldset>
  );
  switch (shapeOf(schema)) {
    case "object":
      return group(<Properties {...props} />);
    case "list":
      return group(<Items {...props} />);
    default:
      return (
        <Field label={label} required={required} {...remarks}>
          {(control) => <Control {...control} schema={schema} value={value} onChange={onChange} />}
        </Field>
      );
  }
}

function Properties({ schema, value, problems, pointer, required, onChange }: PartProps) {
  const object = isObject(value) ? value : {};
  function set(name: string, to: unknown) {
    const entries = Object.entries({ ...object, [name]: to }).filter(([, it]) => it !== undefined);
    onChange(entries.length > 0 || required ? Object.fromEntries(entries) : undefined);
  }
  return propertiesOf(schema).map(([name, property]) => (
    <Part
      key={name}
      label={property.title ?? sentence(name)}
      schema={property}
      value={Object.hasOwn(object, name) ? object[name] : undefined}
      problems={problems}
      pointer={pointerTo(pointer, name)}
      required={schema.required?.includes(name)}
      onChange={(to) => set(name, to)}
    />
  ));
}

function Items({ label, schema, value, problems, pointer, required, onChange }: PartProps) {
  const items: unknown[] = Array.isArray(value) ? value : [];
  const item = schema.items as Schema;
  const set = (to: unknown[]) => onChange(to.length > 0 || required ? to : undefined);
  return (
    <>
      {items.map((it, index) => (
        <div key={index} className="form-item">
          <Part
            label={`${label} ${index + 1}`}
            schema={item}
            value={it}
            problems={problems}
            pointer={pointerTo(pointer, index)}
            onChange={(to) => set(items.with(index, to))}
          />
          <IconButton
            icon={Trash2}
            label={`Remove ${label} ${index + 1}`}
            onClick={() => set(items.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div>
        <Button icon={Plus} aria-label={`Add to ${label}`} onClick={() => set([...items, initialValue(item)])}>
          Add
        </Button>
      </div>
    </>
  );
}
