import "./log.css";
import { ArrowDownToLine, Download, ScrollText } from "lucide-react";
import { useDeferredValue, useMemo, useState } from "react";
import type { LogEntry } from "../api/types";
import { IconButton } from "../components/Button";
import { Empty } from "../components/Empty";
import { Failed } from "../components/Loaded";
import { VirtualList } from "../components/VirtualList";
import { count, plural } from "../format/numbers";
import { useLog } from "./log";
import { LogLine } from "./LogLine";

const views: Record<string, LogEntry["kind"][] | undefined> = {
  Everything: undefined,
  Thinking: ["thinking", "text"],
  "Tool calls": ["toolCall", "toolResult"],
  Output: ["stdout", "stderr"],
  Runner: ["runner"],
};

const states = {
  connecting: "loading",
  live: "live",
  interrupted: "reconnecting",
  ended: "complete",
  refused: "stopped",
};

export function LogView({ url }: { url: string }) {
  const { entries, dropped, connection } = useLog(url);
  const [view, setView] = useState("Everything");
  const [search, setSearch] = useState("");
  const [follow, setFollow] = useState(true);
  const sought = useDeferredValue(search.toLowerCase());

  const shown = useMemo(() => {
    const kinds = views[view];
    const ofKind = kinds ? entries.filter(({ kind }) => kinds.includes(kind)) : entries;
    return sought ? ofKind.filter(({ text }) => text.toLowerCase().includes(sought)) : ofKind;
  }, [entries, view, sought]);

  if (connection.state === "refused") return <Failed error={connection.error} />;
  const silence = connection.state === "ended" ? "This attempt wrote nothing" : "Nothing has been written yet";
  return (
    <div className="log">
      <div className="row log-bar">
        <input
          className="grow"
          type="search"
          aria-label="Search the log"
          placeholder="Search"
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
        <select aria-label="Kind of entry" value={view} onChange={({ target }) => setView(target.value)}>
          {Object.keys(views).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <IconButton
          icon={ArrowDownToLine}
          label="Follow the end"
          aria-pressed={follow}
          onClick={() => setFollow(!follow)}
        />
        <a className="button quiet" href={`${url}.txt`} download aria-label="Download the log" title="Download the log">
          <Download aria-hidden />
        </a>
      </div>
      {shown.length > 0 ? (
        <VirtualList label="Log" items={shown} rowHeight={20} follow={follow} onFollow={setFollow}>
          {(entry) => <LogLine entry={entry} />}
        </VirtualList>
      ) : (
        <Empty icon={ScrollText} title={entries.length > 0 ? "No line matches" : silence} />
      )}
      <p className="log-bar muted small">
        {shown !== entries && `${count(shown.length)} of `}
        {plural(entries.length, "line")} · {states[connection.state]}
        {dropped > 0 && ` · ${count(dropped)} earlier ones are only in the download`}
      </p>
    </div>
  );
}
