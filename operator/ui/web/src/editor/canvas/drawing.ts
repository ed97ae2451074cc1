import { hasInside } from "../../graph/kinds";
import type { Link, Scope } from "../../graph/layout";
import { familyOf, type Step } from "../workflow/outline";
import { fieldsOf, itemsOf, textOf, wordsOf } from "../yaml/value";

/** The steps as boxes in boxes. One whose loop is missing, or is inside it, is drawn at the top, where it can be mended. */
export function scopeOf(all: Step[], links: Link[]): Scope<Step> {
  const steps = all.filter(({ name, index }) => name && all.findIndex((it) => it.name === name) === index);
  const loops = new Set(steps.filter(({ kind }) => hasInside(kind)).map(({ name }) => name));
  const home = ({ name, scope }: Step) =>
    loops.has(scope) && !(loops.has(name) && familyOf(steps, name).has(scope)) ? scope : "";
  const inside = (scope: string): Scope<Step> => ({
    links,
    boxes: steps
      .filter((it) => home(it) === scope)
      .map((it) => ({ id: it.name, data: it, inner: loops.has(it.name) ? inside(it.name) : undefined })),
  });
  return inside("");
}

/** A step's kind, and the setting that tells most about it. */
export function detailOf({ kind, node }: Step): string {
  if (!kind) return "no kind";
  const settings = fieldsOf(node[kind]);
  const { role, judge, workflow, duration, mode, rule, over, until, count, command, approvers, worker } = settings;
  const variant =
    ["wait", "effect"].includes(kind) &&
    Object.keys(settings).find((key) => !["requires", "allowedHosts", "credentialsRef"].includes(key));
  const details = [
    role ?? judge ?? workflow ?? duration ?? mode ?? rule ?? fieldsOf(worker).model,
    variant,
    wordsOf(command).join(" "),
    Object.values(fieldsOf(approvers)).flatMap(itemsOf).join(", "),
    over && `over ${textOf(over)}`,
    until && `until ${textOf(until)}`,
    typeof count === "number" && `${count} times`,
  ];
  return [kind, details.map(textOf).find(Boolean)].filter(Boolean).join(" · ");
}
