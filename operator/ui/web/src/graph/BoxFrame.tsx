import { Handle, Position } from "@xyflow/react";
import { createElement, type ReactNode } from "react";
import type { Tone } from "../components/Badge";
import { kindIcon } from "./kinds";

interface Props {
  name: string;
  kind: string;
  detail: ReactNode;
  tone?: Tone;
  /** It has not run, or will not. */
  faint?: boolean;
  open?: boolean;
  selected: boolean;
  /** Edges can be dragged from it. */
  connectable?: boolean;
  onSelect: () => void;
  /** Marks and controls at the heading's end. */
  children?: ReactNode;
}

/** How a node looks on a canvas. */
export function BoxFrame({
  name,
  kind,
  detail,
  tone = "neutral",
  faint,
  open,
  selected,
  connectable = false,
  onSelect,
  children,
}: Props) {
  return (
    <div className="box" data-tone={tone} data-faint={faint} data-open={open} data-selected={selected}>
      <Handle type="target" position={Position.Top} isConnectable={connectable} />
      <div className="box-heading">
        <button type="button" className="box-title" aria-pressed={selected} title={name} onClick={onSelect}>
          <span className="box-icon">{createElement(kindIcon(kind), { "aria-hidden": true })}</span>
          <strong className="clip">{name}</strong>
          <span className="clip muted small">{detail}</span>
        </button>
        {children}
      </div>
      <Handle type="source" position={Position.Bottom} isConnectable={connectable} />
    </div>
  );
}
