import { X } from "lucide-react";
import { useId } from "react";
import { IconButton } from "../../components/Button";
import { type ControlProps, Remarks } from "../../components/Field";
import { JsonInput } from "../../form/JsonInput";
import { errorAt, useForm, type ValueProps } from "./context";
import { Hint } from "./Hint";
import { Picker } from "./Picker";
import { isExpression, isOnByDefault } from "./shape";

const PROSE = [
  "summary",
  "mission",
  "instructions",
  "description",
  "statement",
  "body",
  "responsibilities",
  "evidence",
  "guardrails",
];

/** The field of a value that has no parts with fields of their own. */
export function Scalar(props: ValueProps) {
  const { path, shape, label, bare, onRemove } = props;
  const form = useForm();
  const id = useId();
  const error = errorAt(form, path, true);
  const chosen = shape.type === "choice" ? shape.options.find(({ word }) => word === form.get(path)) : undefined;
  const hint = [bare ? "" : chosen?.about || shape.about, form.sharing(path)].filter(Boolean).join(" ");
  return (
    <div className="value" data-type={shape.type} data-bare={bare}>
      <label htmlFor={id} className={bare ? "unseen" : undefined}>
        {label}
      </label>
      <Control
        {...props}
        control={{
          id,
          "aria-describedby": `${id}-about`,
          "aria-invalid": Boolean(error),
          "aria-required": !props.onEmpty,
        }}
      />
      {onRemove && <IconButton icon={X} label={`Remove ${label}`} onClick={onRemove} />}
      <Remarks id={`${id}-about`} error={error} hint={hint && <Hint text={hint} />} />
    </div>
  );
}

function Control(props: ValueProps & { control: ControlProps }) {
  const { path, shape, onEmpty, control } = props;
  const form = useForm();
  const value = form.get(path);
  const set = (to: unknown) => (to === undefined && onEmpty ? onEmpty() : form.set(path, to ?? null));
  switch (shape.type) {
    case "flag":
      return (
        <input
          {...control}
          type="checkbox"
          checked={value === undefined ? isOnByDefault(shape) : value === true}
          onChange={({ target }) =>
            set(target.checked === isOnByDefault(shape) && onEmpty ? undefined : target.checked)
          }
        />
      );
    case "choice":
      return (
        <select {...control} value={written(value)} onChange={({ target }) => set(target.value || undefined)}>
          {[...new Set([...(onEmpty ? [""] : []), ...shape.options.map(({ word }) => word), written(value)])].map(
            (word) => (
              <option key={word} value={word}>
                {word || "Default"}
              </option>
            ),
          )}
        </select>
      );
    case "number":
      return (
        <input
          {...control}
          type="number"
          min={0}
          value={typeof value === "number" ? value : ""}
          onChange={({ target }) => set(target.value === "" ? null : target.valueAsNumber)}
          onBlur={() => value === null && onEmpty?.()}
        />
      );
    case "text":
      return <Text {...props} />;
    default:
      return <JsonInput {...control} value={value} onChange={set} />;
  }
}

/** Emptied text keeps its key, and so its comment, until the field is left. */
function Text({ path, shape, label, onEmpty, control }: ValueProps & { control: ControlProps }) {
  const form = useForm();
  const value = form.get(path);
  const text = written(value);
  const key = String(path.findLast((step) => typeof step === "string"));
  const isCode = isExpression(shape) || key === "command";
  const suggestions = form.suggest?.(path, isExpression(shape)) ?? [];
  const common = {
    ...control,
    value: text,
    onChange: ({ target }: { target: { value: string } }) => form.set(path, target.value),
    onBlur: () => value === "" && onEmpty?.(),
  };
  if (isCode) {
    return (
      <div className="code-field">
        <textarea {...common} rows={1} className="mono" spellCheck={false} />
        <Picker
          label={`Insert into ${label}`}
          prompt="Insert"
          options={suggestions.map((it) => ({ value: it }))}
          onPick={(it) => form.set(path, `${text.trimEnd()} ${it}`.trimStart())}
        />
      </div>
    );
  }
  if (PROSE.includes(key) || text.includes("\n")) return <textarea {...common} rows={1} data-field={key} />;
  return (
    <>
      <input
        {...common}
        spellCheck={false}
        autoComplete="off"
        placeholder={suggestions.length > 0 ? "Choose or type" : undefined}
        list={suggestions.length > 0 ? `${control.id}-list` : undefined}
      />
      <datalist id={`${control.id}-list`}>
        {suggestions.map((it) => (
          <option key={it}>{it}</option>
        ))}
      </datalist>
    </>
  );
}

function written(value: unknown): string {
  return typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);
}
