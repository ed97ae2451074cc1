import "./inbox.css";
import { Inbox } from "lucide-react";
import { Link } from "react-router";
import { useRefetchOnChange } from "../api/changes";
import type { InboxItem } from "../api/types";
import { Badge } from "../components/Badge";
import { Capped } from "../components/Capped";
import { Empty } from "../components/Empty";
import { Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { Page } from "../components/Page";
import { Ago } from "../components/Time";
import { capitalised } from "../format/words";
import { reviewLink } from "../shell/links";
import { useProject, useSession } from "../shell/project";
import { keyOf, useInbox } from "./inbox";
import { kindOfWait, questionOf } from "./waits";

export function InboxPage() {
  const inbox = useInbox();
  useRefetchOnChange(useProject(), "inbox");
  return (
    <Page title="Inbox" about="What waits for a decision that you may make.">
      <Loaded query={inbox}>
        {({ items, omitted }) => (
          <>
            {omitted.length > 0 && <Notice tone="warn">Not everything is shown: {omitted.join("; ")}</Notice>}
            {items.length === 0 ? (
              <div className="card">
                <Empty icon={Inbox} title="Nothing waits for you">
                  Gates, dead letters, agents' questions and requests for a top-up appear here.
                </Empty>
              </div>
            ) : (
              <Capped items={items} step={100}>
                {(shown) => (
                  <ul className="card plain divided">
                    {shown.map((item) => (
                      <Item key={keyOf(item)} item={item} />
                    ))}
                  </ul>
                )}
              </Capped>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Item({ item }: { item: InboxItem }) {
  const { project, run, workflow, node } = item;
  const { name, waiting, failure } = node;
  const { label, icon } = kindOfWait(waiting);
  const isLocal = useSession().mode === "local";
  const about =
    questionOf(waiting) ??
    (waiting?.reason === "DeadLetter" ? failure?.message : undefined) ??
    capitalised(waiting?.message ?? "");
  return (
    <li className="inbox-item">
      <span>
        <Badge tone={waiting?.reason === "DeadLetter" ? "bad" : "warn"} icon={icon}>
          {label}
        </Badge>
      </span>
      <div>
        <Link className="name" to={reviewLink(item, name)}>
          {name} in {run}
        </Link>{" "}
        <span className="muted small">{isLocal ? workflow : `${project} / ${workflow}`}</span>
        <p className="muted">{about}</p>
      </div>
      <span className="muted small">
        {waiting?.deadline && (
          <>
            Due <Ago time={waiting.deadline} />
          </>
        )}
      </span>
    </li>
  );
}
