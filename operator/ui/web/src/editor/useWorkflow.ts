import { useMemo, useState } from "react";
import type { Link } from "../graph/layout";
import type { Draft } from "./editing/useDraft";
import { type Outcome, Refusal } from "./workflow/change";
import { connect, disconnect } from "./workflow/edges";
import { linksOf, outline } from "./workflow/outline";
import { rename } from "./workflow/rename";
import { add, move, type Place, remove } from "./workflow/steps";
import { nodeOf, type Template } from "./workflow/templates";
import { fieldsOf, same } from "./yaml/value";

export type Workflow = ReturnType<typeof useWorkflow>;

/** The graph of a draft, what is selected in it, and the edits of its shape. */
export function useWorkflow(draft: Draft) {
  const spec = useMemo(() => fieldsOf(draft.manifest.spec), [draft.manifest]);
  const steps = useMemo(() => outline(spec), [spec]);
  const links = useMemo(() => linksOf(steps), [steps]);
  const [selected, select] = useState<number | Link>();
  const step = typeof selected === "number" ? steps[selected] : undefined;
  const link = links.find((it) => same(it, selected));

  /** Selects `then` if the edit is made; otherwise says why it is not. */
  function apply<T extends Outcome>(edit: () => T, then: (outcome: T) => string | undefined = () => step?.name) {
    if (draft.flaw) return;
    try {
      const outcome = edit();
      draft.form.set(["spec"], outcome.spec);
      draft.say(outcome.notes.length > 0 ? { tone: "warn", lines: outcome.notes } : undefined);
      select(outline(outcome.spec).find(({ name }) => name === then(outcome))?.index);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      draft.say({ tone: "bad", lines: [error.message] });
    }
  }

  return {
    spec,
    steps,
    links,
    step,
    link,
    select,
    add: (template: Template, place: Place) =>
      apply(
        () => add(spec, nodeOf(template), place),
        ({ name }) => name,
      ),
    remove: (name: string) => apply(() => remove(spec, name)),
    move: (name: string, scope: string) => apply(() => move(spec, name, scope)),
    rename: (from: string, to: string) =>
      apply(
        () => rename(spec, from, to),
        () => to,
      ),
    connect: (from: string, to: string) => apply(() => connect(spec, from, to)),
    disconnect: (it: Link) => apply(() => disconnect(spec, it)),
  };
}
