import { ArrowUp, Plus, X } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { Button, IconButton } from "../../components/Button";
import { Remarks } from "../../components/Field";
import { fieldsOf, itemsOf, type Path } from "../yaml/value";
import { errorAt, useForm, type ValueProps } from "./context";
import { Hint } from "./Hint";
import { NameInput } from "./NameInput";
import { Picker } from "./Picker";
import { Scalar } from "./Scalar";
import { blank, labelOf, type RecordShape, type Shape, usualFields } from "./shape";

/** The form of any value in a manifest. Each control writes only its own path, so what no form shows stays. */
export function Value(props: ValueProps) {
  const { path, shape, onEmpty, onRemove } = props;
  switch (shape.type) {
    case "record": {
      // A record that was asked for by name can mean something while empty, as `ask: {}` does.
      const usual = usualFields(path.findLast((step) => typeof step === "string"));
      return (
        <Group {...props}>
          <Record path={path} shape={shape} usual={usual} onEmpty={onRemove ? undefined : onEmpty} />
        </Group>
      );
    }
    case "list":
      return <List {...props} shape={shape} />;
    case "map":
      return <Entries {...props} shape={shape} />;
    default:
      return <Scalar {...props} />;
  }
}

function Group({
  path,
  shape,
  label,
  bare,
  onRemove,
  onAdd,
  children,
}: ValueProps & { onAdd?: () => void; children: ReactNode }) {
  const form = useForm();
  const id = useId();
  const hint = [bare ? "" : shape.about, form.sharing(path)].filter(Boolean).join(" ");
  return (
    <div role="group" aria-labelledby={id} className="group" data-type={shape.type} data-bare={bare}>
      <span id={id} className={bare ? "unseen" : "group-label"}>
        {label}
      </span>
      {onRemove && <IconButton icon={X} label={`Remove ${label}`} onClick={onRemove} />}
      <Remarks error={errorAt(form, path)} hint={hint && <Hint text={hint} />} />
      <div className="group-body">
        {children}
        {onAdd && (
          <Button look="quiet" icon={Plus} aria-label={`Add to ${label}`} onClick={onAdd}>
            Add
          </Button>
        )}
      </div>
    </div>
  );
}

interface RecordProps {
  path: Path;
  shape: RecordShape;
  usual: string[];
  /** Fields that have their place elsewhere. */
  omit?: readonly string[];
  /** What the list of further fields is called. */
  more?: string;
  onEmpty?: () => void;
}

/** Shows the fields that are usual, required or set, and offers the others. */
export function Record({ path, shape, usual, omit = [], more = "Add a field", onEmpty }: RecordProps) {
  const form = useForm();
  const present = Object.keys(fieldsOf(form.get(path)));
  // A field that is emptied stays on the form, so that it does not vanish from under the pointer.
  const [kept, setKept] = useState<string[]>([]);
  const fixed = [...usual, ...shape.required];
  const known = Object.keys(shape.fields).filter((key) => !omit.includes(key));
  const shown = [...new Set([...fixed, ...kept, ...present])].filter((key) => known.includes(key));
  const clear = (key: string) =>
    onEmpty && present.every((it) => it === key) ? onEmpty() : form.set([...path, key], undefined);

  function add(key: string) {
    const field = shape.fields[key];
    setKept([...shown, key]);
    if (field?.type === "record" || field?.type === "flag") form.set([...path, key], blank(field));
    else if (field?.type === "list") form.set([...path, key], [blank(field.item)]);
  }

  return (
    <>
      {shown.map((key) => {
        const onEmpty = () => (setKept(shown), clear(key));
        const onRemove = () => (setKept(kept.filter((it) => it !== key)), clear(key));
        return (
          <Value
            key={key}
            path={[...path, key]}
            shape={shape.fields[key] as Shape}
            label={labelOf(key)}
            onEmpty={shape.required.includes(key) ? undefined : onEmpty}
            onRemove={fixed.includes(key) ? undefined : onRemove}
          />
        );
      })}
      <Picker
        label={more}
        options={known
          .filter((key) => !shown.includes(key))
          .map((key) => ({ value: key, label: labelOf(key), about: shape.fields[key]?.about }))}
        onPick={add}
      />
    </>
  );
}

function List(props: ValueProps<{ item: Shape }>) {
  const { path, shape, label, onEmpty } = props;
  const form = useForm();
  const items = itemsOf(form.get(path));
  const set = (to: unknown[]) => (to.length === 0 && onEmpty ? onEmpty() : form.set(path, to));
  return (
    <Group {...props} onAdd={() => set([...items, blank(shape.item)])}>
      {items.map((item, at) => (
        <div key={at} className="item">
          <Value bare path={[...path, at]} shape={shape.item} label={`${label} ${at + 1}`} />
          <div className="item-tools">
            <IconButton icon={X} label={`Remove ${label} ${at + 1}`} onClick={() => set(items.toSpliced(at, 1))} />
            {at > 0 && (
              <IconButton
                icon={ArrowUp}
                label={`Move ${label} ${at + 1} up`}
                onClick={() => set(items.toSpliced(at - 1, 2, item, items[at - 1]))}
              />
            )}
          </div>
        </div>
      ))}
    </Group>
  );
}

function Entries(props: ValueProps<{ item: Shape }>) {
  const { path, shape, label, onEmpty } = props;
  const form = useForm();
  const entries = Object.entries(fieldsOf(form.get(path)));
  const isFree = (key: string) => key !== "" && entries.every(([taken]) => taken !== key);
  const set = (to: typeof entries) => (to.length === 0 && onEmpty ? onEmpty() : form.set(path, Object.fromEntries(to)));

  function add() {
    const names = [...(form.suggest?.(path, false) ?? []), "value", ...entries.map((_, at) => `value${at + 2}`)];
    set([...entries, [names.find(isFree) ?? "", blank(shape.item)]]);
  }

  return (
    <Group {...props} onAdd={add}>
      {entries.map(([key, value], at) => (
        <div key={at} className="item">
          <div className="entry">
            <NameInput
              aria-label={`Name of ${label} ${at + 1}`}
              value={key}
              onCommit={(to) => isFree(to) && set(entries.with(at, [to, value]))}
            />
            <Value bare path={[...path, key]} shape={{ ...shape.item, about: shape.about }} label={key} />
          </div>
          <IconButton icon={X} label={`Remove ${key}`} onClick={() => set(entries.toSpliced(at, 1))} />
        </div>
      ))}
    </Group>
  );
}
