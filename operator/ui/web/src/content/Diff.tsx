import parseDiff from "parse-diff";
import { useMemo, useState } from "react";
import type { Finding } from "../api/types";
import { Badge } from "../components/Badge";
import { Capped } from "../components/Capped";
import { Notice } from "../components/Notice";
import "./content.css";
import { Level } from "./Level";
import { Code } from "./Value";

/** Files are open from the start until this many lines are shown. */
const OPEN_LINES = 2000;
/** How a runner's last line begins if the diff was too long. The parser would drop it, or take it for code. */
const CUT = "\n\\ The diff is cut here";

/** A unified diff, with each finding under the line that it is about. */
export function Diff({ text, findings = [] }: { text: string; findings?: Finding[] }) {
  const cut = text.lastIndexOf(CUT);
  const kept = cut >= 0 && !text.slice(cut + 1, -1).includes("\n") ? text.slice(0, cut) : text;
  const files = useMemo(() => {
    let lines = 0;
    const all = [];
    for (const file of parseDiff(kept)) {
      all.push({ file, open: lines < OPEN_LINES });
      lines += file.chunks.reduce((sum, { changes }) => sum + changes.length, 0);
    }
    return all;
  }, [kept]);
  if (files.length === 0) return text.trim() ? <Code text={text} /> : <p className="muted">Nothing has changed.</p>;
  return (
    <>
      {kept !== text && (
        <Notice tone="warn">
          This diff was too long, and its end is missing. <code>remit fetch</code> gives the whole commit.
        </Notice>
      )}
      <Capped items={files} step={200}>
        {(shown) =>
          shown.map(({ file, open }, index) => (
            <File key={index} file={file} open={open} findings={findings.filter((it) => isAbout(it, file))} />
          ))
        }
      </Capped>
    </>
  );
}

/** A tool that gives absolute paths has run in an attempt's folder `workspace`, wherever that was. */
function isAbout({ file: path }: Finding, { to }: parseDiff.File): boolean {
  return path?.startsWith("/") ? path.endsWith(`/workspace/${to}`) : path === to;
}

function File({ file, open: openAtFirst, findings }: { file: parseDiff.File; open: boolean; findings: Finding[] }) {
  const [open, setOpen] = useState(openAtFirst);
  const name = file.deleted ? file.from : file.new || file.from === file.to ? file.to : `${file.from} → ${file.to}`;
  const rows = file.chunks.flatMap((chunk) => [chunk, ...chunk.changes]);
  return (
    <details className="diff" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code>{revealed(name ?? "")}</code> {file.new && <Badge>new</Badge>} {file.deleted && <Badge>deleted</Badge>}{" "}
        {file.newMode && file.newMode !== (file.oldMode ?? "100644") && <Badge>mode {file.newMode}</Badge>}{" "}
        <Badge tone="good">+{file.additions}</Badge> <Badge tone="bad">−{file.deletions}</Badge>
      </summary>
      {rows.length === 0 && (
        <p className="muted padded">No lines to show: it is binary or empty, or only its name or mode has changed.</p>
      )}
      {open && (
        <Capped items={rows} step={1000}>
          {(shown) =>
            shown.map((row, index) =>
              "type" in row ? (
                <Line key={index} change={row} findings={findings} />
              ) : (
                <div key={index} className="diff-hunk">
                  {revealed(row.content)}
                </div>
              ),
            )
          }
        </Capped>
      )}
    </details>
  );
}

function Line({ change, findings }: { change: parseDiff.Change; findings: Finding[] }) {
  const [before, after] =
    change.type === "normal" ? [change.ln1, change.ln2] : change.type === "add" ? [undefined, change.ln] : [change.ln];
  const remarks = findings.filter(({ line }) => after !== undefined && line === after);
  return (
    <>
      <div className="diff-line" data-tone={{ add: "good", del: "bad", normal: undefined }[change.type]}>
        <span className="wide-only">{before}</span>
        <span>{after}</span>
        <code className="prose">{revealed(change.content)}</code>
      </div>
      {remarks.map(({ level, message }, index) => (
        <p key={index} className="diff-remark">
          <Level level={level} /> {message}
        </p>
      ))}
    </>
  );
}

/** Spells out the characters that can reorder or hide code, so that it reads as it will run. */
export function revealed(text: string): string {
  const spelled = (it: string) => `⟨U+${it.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`;
  return text.replace(/(?!\t|\r$)[\p{Format}\p{Control}\p{Line_Separator}\p{Paragraph_Separator}]/gu, spelled);
}
