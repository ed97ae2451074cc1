import { GitCompare, Plus, RotateCcw, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Badge } from "../components/Badge";
import { Button, IconButton } from "../components/Button";
import { useDefinitions } from "../editor/api";
import { type Form, FormContext, useForm } from "../editor/form/context";
import { Hint } from "../editor/form/Hint";
import { ResourceName } from "../editor/form/ResourceName";
import { blank, labelOf, type Shape } from "../editor/form/shape";
import { Value } from "../editor/form/Value";
import { Frame } from "../editor/editing/Frame";
import type { EditorProps } from "../editor/editing/Opened";
import { useEditing } from "../editor/editing/useEditing";
import { differences } from "../editor/yaml/compare";
import { type Fields, fieldsOf, isWithin } from "../editor/yaml/value";
import { CatalogDialog } from "./CatalogDialog";
import { comparable } from "./opinions";
import { Opinions } from "./OpinionList";
import "./roles.css";

/** In the order in which the engine puts them in the prompt. */
const PROMPT = [
  "summary",
  "mission",
  "responsibilities",
  "inputs",
  "outputs",
  "evidence",
  "successCriteria",
  "guardrails",
  "opinions",
  "skills",
  "verdicts",
  "instructions",
];
const FIRST_SETTINGS = ["enabled", "worker", "budget", "permissions"];

export function RoleEditor({ opening, shape }: EditorProps) {
  const editing = useEditing(opening);
  const [current, setCurrent] = useState<string>();
  const [isComparing, setComparing] = useState(false);
  const skills = (useDefinitions("roles").data ?? [])
    .filter((it) => !it.worker && it.name !== editing.name)
    .map(({ name }) => name);
  const form: Form = { ...editing.form, suggest: (path) => (path[1] === "skills" ? skills : []) };

  const catalog = editing.isNew ? undefined : editing.stored?.catalog;
  const original = catalog ? fieldsOf(catalog.original) : undefined;
  const changes = original ? differences(comparable(original), comparable(fieldsOf(editing.manifest.spec))) : [];
  const isEdited = (key: string) => changes.some(({ field }) => field.split(/[. ]/)[0] === key);
  const settings = [...new Set([...FIRST_SETTINGS, ...Object.keys(shape.fields)])].filter(
    (key) => !PROMPT.includes(key),
  );
  const parts = [
    { title: "The prompt, in order", keys: PROMPT },
    { title: "Settings", keys: settings },
  ];

  function go(key: string | undefined) {
    const section = key ? document.getElementById(`section-${key}`) : null;
    section?.scrollIntoView({ block: "start" });
    section?.focus({ preventScroll: true });
    return Boolean(section) && key !== current;
  }

  return (
    <Frame
      editing={editing}
      shown={current ? ["spec", current] : undefined}
      onShow={({ field }) => go(Object.keys(shape.fields).find((key) => isWithin(field, ["spec", key])))}
      badge={
        catalog && (
          <Badge tone={changes.length > 0 ? "busy" : "neutral"}>
            {changes.length > 0 ? "Differs from the catalog" : "As in the catalog"}
          </Badge>
        )
      }
      actions={
        catalog && (
          <Button icon={GitCompare} onClick={() => setComparing(true)}>
            Compare
          </Button>
        )
      }
    >
      <nav className="role-index" aria-label="Sections of the role">
        {parts.map(({ title, keys }) => (
          <div key={title}>
            <p className="caption">{title}</p>
            {keys.map((key) => (
              <button key={key} type="button" aria-current={key === current} onClick={() => go(key)}>
                {labelOf(key)}
                {isEdited(key) && <span className="edited-mark" role="img" aria-label="edited" />}
              </button>
            ))}
          </div>
        ))}
      </nav>
      <section className="role-form" aria-label="Form">
        <FormContext value={form}>
          <fieldset className="manifest-form" disabled={Boolean(editing.flaw)}>
            <ResourceName />
            {[...PROMPT, ...settings].map((key) => {
              const field = shape.fields[key];
              const path = ["spec", key];
              return (
                field && (
                  <Section
                    key={key}
                    name={key}
                    shape={field}
                    original={isEdited(key) ? original : undefined}
                    onEnter={() => setCurrent(key)}
                  >
                    {key === "opinions" ? (
                      <Opinions originals={original?.opinions} />
                    ) : (
                      <Value
                        bare
                        path={path}
                        shape={field}
                        label={labelOf(key)}
                        onEmpty={() => form.set(path, undefined)}
                      />
                    )}
                  </Section>
                )
              );
            })}
          </fieldset>
        </FormContext>
        {isComparing && <CatalogDialog editing={editing} changes={changes} onClose={() => setComparing(false)} />}
      </section>
    </Frame>
  );
}

interface SectionProps {
  name: string;
  shape: Shape;
  /** The catalog's spec, if this section differs from it. */
  original?: Fields;
  onEnter: () => void;
  children: ReactNode;
}

function Section({ name, shape, original, onEnter, children }: SectionProps) {
  const form = useForm();
  const path = ["spec", name];
  /** Emptying its fields would not take it away, since some are required. */
  const isWhole = shape.type === "record" && shape.required.length > 0;
  const isSet = form.get(path) !== undefined;
  return (
    <div id={`section-${name}`} className="role-section stack" tabIndex={-1} onFocus={onEnter}>
      <div>
        <div className="row">
          <h2>{labelOf(name)}</h2>
          {original && (
            <>
              <Badge tone="busy">Edited</Badge>
              <Button
                look="quiet"
                icon={RotateCcw}
                aria-label={`Reset ${labelOf(name)}`}
                onClick={() => form.set(path, original[name])}
              >
                Reset
              </Button>
            </>
          )}
          {isWhole && isSet && (
            <IconButton icon={X} label={`Remove ${labelOf(name)}`} onClick={() => form.set(path, undefined)} />
          )}
        </div>
        <p className="muted small">
          <Hint text={shape.about} />
        </p>
      </div>
      {isWhole && !isSet ? (
        <div>
          <Button
            look="quiet"
            icon={Plus}
            aria-label={`Add ${labelOf(name)}`}
            onClick={() => form.set(path, blank(shape))}
          >
            Add
          </Button>
        </div>
      ) : (
        children
      )}
    </div>
  );
}
