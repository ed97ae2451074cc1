import { Code, Download, Redo2, Save, Undo2, X } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { Link, Navigate, useParams } from "react-router";
import { Badge } from "../../components/Badge";
import { Button, IconButton } from "../../components/Button";
import { Notice } from "../../components/Notice";
import { Page } from "../../components/Page";
import { inProject } from "../../shell/links";
import { useProject } from "../../shell/project";
import { collections, type Diagnostic } from "../api";
import "../form/form.css";
import type { Path } from "../yaml/value";
import { ConflictDialog } from "./ConflictDialog";
import { download, OpenFile } from "./files";
import { LeaveGuard } from "./LeaveGuard";
import { Problems } from "./Problems";
import "./editing.css";
import type { Editing } from "./useEditing";
import { YamlPane } from "./YamlPane";

interface Props {
  editing: Editing;
  badge?: ReactNode;
  actions?: ReactNode;
  /** Above the panes. */
  toolbar?: ReactNode;
  /** What to light up in the YAML. */
  shown?: Path;
  /** Shows a problem in the page's own terms, and says whether it could. Otherwise the YAML shows it. */
  onShow?: (diagnostic: Diagnostic) => boolean;
  children: ReactNode;
}

/** What editing any definition takes: saving, files, undo, the YAML and its problems. */
export function Frame({ editing, badge, actions, toolbar, shown, onShow, children }: Props) {
  const { collection, name, stored, isDirty, isNew, saving } = editing;
  const { kind, noun, title } = collections[collection];
  const [showsYaml, setShowsYaml] = useState(true);
  const [jump, setJump] = useState<{ to: number }>();
  const canSave = (isDirty || isNew) && !saving.isPending;
  const project = useProject();
  const address = useParams().name;
  useShortcuts({
    s: () => canSave && editing.save(),
    z: () => editing.travel("undo"),
    Z: () => editing.travel("redo"),
    y: () => editing.travel("redo"),
  });

  function show(diagnostic: Diagnostic) {
    if (onShow?.(diagnostic)) return;
    setShowsYaml(true);
    setJump({ to: diagnostic.from ?? 0 });
  }

  return (
    <Page
      className="workbench"
      title={name || `New ${noun}`}
      badge={
        <>
          <Badge tone={isDirty || isNew ? "warn" : "good"}>
            {isNew ? "Not saved yet" : isDirty ? "Unsaved changes" : "Saved"}
          </Badge>
          {badge}
        </>
      }
      about={<Link to={inProject(`/${collection}`, project)}>All {title.toLowerCase()}</Link>}
      actions={
        <>
          <IconButton icon={Undo2} label="Undo" disabled={!editing.canUndo} onClick={() => editing.travel("undo")} />
          <IconButton icon={Redo2} label="Redo" disabled={!editing.canRedo} onClick={() => editing.travel("redo")} />
          <IconButton
            icon={Code}
            label="Show the YAML"
            aria-pressed={showsYaml}
            onClick={() => (setShowsYaml(!showsYaml), setJump(undefined))}
          />
          <OpenFile
            kind={kind}
            onOpen={(text, note) => (
              editing.write(text),
              editing.say({ tone: "neutral", lines: [`${note} Undo brings back what was here.`] })
            )}
            onRefuse={(why) => editing.say({ tone: "bad", lines: [why] })}
          />
          <Button icon={Download} onClick={() => download(name || noun, editing.text)}>
            Export
          </Button>
          {actions}
          <Button look="primary" icon={Save} disabled={!canSave} onClick={editing.save}>
            Save
          </Button>
        </>
      }
    >
      <Notices editing={editing} />
      <div className="card bench">
        {toolbar}
        <div className="panes">
          {children}
          {showsYaml && <YamlPane draft={editing} shown={shown} jump={jump} />}
        </div>
        <Remarks editing={editing} />
        <Problems check={editing.check} onShow={show} />
      </div>
      {editing.conflict && <ConflictDialog editing={editing} theirs={editing.conflict} />}
      {isDirty && <LeaveGuard draftKey={editing.key} />}
      {!isDirty && !editing.hasLostText && stored && stored.name !== address && (
        <Navigate replace to={inProject(`/${collection}/${stored.name}`, project)} />
      )}
    </Page>
  );
}

function Notices({ editing: { stored, isNew, name, saving, failure, conflict, hasLostText } }: { editing: Editing }) {
  const owner = isNew ? undefined : stored?.owner;
  return (
    <>
      {owner && (
        <Notice tone="warn">
          <strong>
            {owner.tool} manages this{owner.name && `, as part of ${owner.name}`}.
          </strong>{" "}
          It may undo what you save here. Export the file and commit it instead.
        </Notice>
      )}
      {hasLostText && (
        <Notice tone="warn">
          It is saved, but the cluster could not keep its comments and layout. Export it before you leave to keep them.
        </Notice>
      )}
      {isNew && stored && name && (
        <Notice>
          Saving makes a new one named {name}, and leaves {stored.name} as it is.
        </Notice>
      )}
      {failure && !conflict && (
        <Notice tone="bad" action={<IconButton icon={X} label="Dismiss" onClick={saving.reset} />}>
          <strong>Not saved.</strong> <span className="prose">{failure.message}</span>
        </Notice>
      )}
    </>
  );
}

/** Under the panes, so that nothing moves from under the pointer when one comes or goes. */
function Remarks({ editing: { flaw, remark, say } }: { editing: Editing }) {
  return (
    <div className="remarks">
      {flaw && <Notice tone="warn">Only the YAML can be edited until it can be read again. {flaw}</Notice>}
      {remark && (
        <Notice tone={remark.tone} action={<IconButton icon={X} label="Dismiss" onClick={() => say(undefined)} />}>
          {remark.lines.map((line) => (
            <p key={line}>{line}</p>
          ))}
        </Notice>
      )}
    </div>
  );
}

/** Keys with Control or Command; a capital is with Shift. An open dialog keeps its keys. */
function useShortcuts(actions: Record<string, () => void>) {
  const press = useEffectEvent((event: KeyboardEvent) => {
    const action = actions[event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase()];
    if (!action || !(event.ctrlKey || event.metaKey) || event.altKey || document.querySelector("dialog[open]")) return;
    // Typing that has not reached the draft is the browser's to undo.
    const [target] = event.composedPath();
    if (action !== actions.s && target instanceof Element && target.closest("[data-pending], .cm-panels")) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => press(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
