import { Brain, CornerDownRight, Info, type LucideIcon, MessageSquare, Wrench } from "lucide-react";
import { memo, useState } from "react";
import type { LogEntry } from "../api/types";
import { clock } from "../format/time";

/** A tool's arguments and results can be whole files, so only their start is shown at first. */
const brief = (text: string) => text.slice(0, 400).split("\n", 4).join("\n");

const marks: Partial<Record<LogEntry["kind"], [LucideIcon, string]>> = {
  text: [MessageSquare, "Says"],
  thinking: [Brain, "Thinks"],
  toolCall: [Wrench, "Calls"],
  toolResult: [CornerDownRight, "Result"],
  runner: [Info, "Runner"],
};

export const LogLine = memo(function LogLine({ entry }: { entry: LogEntry }) {
  const { kind, time, text } = entry;
  const [opened, setOpened] = useState<LogEntry>();
  const [Icon, label] = marks[kind] ?? [];
  // The runner writes a tool's name first, and then its arguments or what it gave.
  const tool = kind === "toolCall" || kind === "toolResult" ? (text.split(" ", 1)[0] ?? "") : "";
  const shown = tool && opened !== entry ? brief(text) : text;
  return (
    <div className="log-line" data-kind={kind} data-failed={kind === "toolResult" && text.startsWith(`${tool} failed`)}>
      <time dateTime={time}>{clock(time)}</time>
      <span>{Icon && <Icon role="img" aria-label={label} />}</span>
      <span className="prose">
        {tool && <strong>{tool}</strong>}
        {shown.slice(tool.length)}
        {shown.length < text.trimEnd().length && (
          <button type="button" onClick={() => setOpened(entry)}>
            … show all
          </button>
        )}
      </span>
    </div>
  );
});
