import { type KeyboardEvent, type ReactNode, useId } from "react";
import { Badge } from "./Badge";

export interface Tab {
  id: string;
  label: string;
  count?: number;
  content: ReactNode;
}

interface Props {
  label: string;
  tabs: (Tab | false)[];
  /** The first tab is shown if this names none. */
  selected: string | undefined;
  onSelect: (id: string) => void;
}

export function Tabs({ label, tabs: given, selected, onSelect }: Props) {
  const id = useId();
  const tabs = given.filter((tab) => tab !== false);
  const current = tabs.find((tab) => tab.id === selected) ?? tabs[0];

  function move(event: KeyboardEvent, from: number) {
    const to = { ArrowRight: (from + 1) % tabs.length, ArrowLeft: from - 1, Home: 0, End: -1 }[event.key];
    const tab = to === undefined ? undefined : tabs.at(to);
    if (!tab) return;
    event.preventDefault();
    onSelect(tab.id);
    document.getElementById(id + tab.id)?.focus();
  }

  return (
    <>
      <div className="tabs" role="tablist" aria-label={label}>
        {tabs.map((tab, index) => (
          <button
            key={tab.id}
            id={id + tab.id}
            type="button"
            role="tab"
            aria-selected={tab === current}
            aria-controls={id}
            tabIndex={tab === current ? 0 : -1}
            onClick={() => onSelect(tab.id)}
            onKeyDown={(event) => move(event, index)}
          >
            {tab.label}
            {Boolean(tab.count) && <Badge>{tab.count}</Badge>}
          </button>
        ))}
      </div>
      <div
        key={current?.id}
        id={id}
        className="tab-panel"
        role="tabpanel"
        aria-labelledby={id + current?.id}
        tabIndex={0}
      >
        {current?.content}
      </div>
    </>
  );
}
