import { createElement, useState } from "react";
import { hasInside, kindIcon } from "../../graph/kinds";
import type { Workflow } from "../useWorkflow";
import type { Place } from "../workflow/steps";
import { templates } from "../workflow/templates";

/** The type under which a drag carries a template's label. */
export const TEMPLATE = "application/x-remit-template";

export function Palette({ workflow, disabled }: { workflow: Workflow; disabled: boolean }) {
  const places = placesOf(workflow);
  const [chosen, choose] = useState("");
  const [label, place] = places.find(([it]) => it === chosen) ?? places[0];
  return (
    <fieldset className="palette" aria-label="Steps" disabled={disabled}>
      <select aria-label="Where to add a step" value={label} onChange={({ target }) => choose(target.value)}>
        {places.map(([it]) => (
          <option key={it}>{it}</option>
        ))}
      </select>
      {templates.map((template) => (
        <button
          key={template.label}
          type="button"
          className="button"
          aria-label={`Add ${template.label}`}
          title={template.about}
          draggable
          onDragStart={({ dataTransfer }) => dataTransfer.setData(TEMPLATE, template.label)}
          onClick={() => (workflow.add(template, place), choose(""))}
        >
          {createElement(kindIcon(template.kind), { "aria-hidden": true })}
          {template.label}
        </button>
      ))}
    </fieldset>
  );
}

type Option = [label: string, place: Place];

/** Where a step could go, by what is selected. The likeliest is first. */
function placesOf({ step, link }: Workflow): [Option, ...Option[]] {
  const end: Option = ["Add at the end", { inside: "" }];
  if (link && link.kind !== "revise")
    return [[`Add between ${link.from} and ${link.to}`, { after: link.from, before: link.to }], end];
  if (!step) return [end];
  const after: Option = [`Add after ${step.name}`, { after: step.name }];
  return hasInside(step.kind) ? [[`Add inside ${step.name}`, { inside: step.name }], after, end] : [after, end];
}
