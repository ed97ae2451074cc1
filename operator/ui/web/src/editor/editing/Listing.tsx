import { type LucideIcon, Plus, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "react-router";
import { Badge } from "../../components/Badge";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { inProject } from "../../shell/links";
import { useProject } from "../../shell/project";
import { type Collection, collections, type DefinitionSummary, NEW, useDefinitions } from "../api";

interface Props {
  collection: Collection;
  icon: LucideIcon;
  about: string;
  column: { title: string; cell: (definition: DefinitionSummary) => ReactNode };
}

export function Listing({ collection, icon, about, column }: Props) {
  const { noun, title } = collections[collection];
  const [search, setSearch] = useState("");
  const query = useDefinitions(collection);
  const project = useProject();
  const linkTo = (name: string) => inProject(`/${collection}/${name}`, project);
  const matches = (it: DefinitionSummary) =>
    [it.name, it.summary, it.preset].join(" ").toLowerCase().includes(search.trim().toLowerCase());
  const actions = (
    <>
      <input
        type="search"
        aria-label={`Search ${title.toLowerCase()}`}
        placeholder="Search"
        value={search}
        onChange={({ target }) => setSearch(target.value)}
      />
      <Link className="button primary" to={linkTo(NEW)}>
        <Plus aria-hidden />
        New {noun}
      </Link>
    </>
  );
  return (
    <Page title={title} about={about} actions={actions}>
      <div className="card table-frame">
        <Loaded query={query}>
          {(all) =>
            all.length === 0 ? (
              <Empty icon={icon} title={`No ${title.toLowerCase()} yet`}>
                Make a new one, or copy the catalog's with <code>remit catalog install</code>.
              </Empty>
            ) : !all.some(matches) ? (
              <Empty icon={SearchX} title={`No ${noun} matches`} />
            ) : (
              <table className="table">
                <thead>
                  <tr>
                    <th scope="col">Name</th>
                    <th scope="col">Status</th>
                    <th scope="col" className="wide-only">
                      About
                    </th>
                    <th scope="col">{column.title}</th>
                    <th scope="col">Source</th>
                  </tr>
                </thead>
                <tbody>
                  {all.filter(matches).map((it) => (
                    <Row key={it.name} to={linkTo(it.name)} definition={it} cell={column.cell(it)} />
                  ))}
                </tbody>
              </table>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}

function Row({ to, definition, cell }: { to: string; definition: DefinitionSummary; cell: ReactNode }) {
  const { name, summary, ready, message, owner, preset, edited } = definition;
  const about = ready ? summary : (message ?? summary);
  return (
    <tr>
      <td>
        <Link className="name" to={to}>
          {name}
        </Link>
      </td>
      <td>
        <Badge tone={ready ? "good" : "warn"} title={message ?? undefined}>
          {ready ? "Ready" : "Not ready"}
        </Badge>
      </td>
      <td className="rest muted wide-only" title={about ?? undefined}>
        {about}
      </td>
      <td>{cell}</td>
      <td>
        <span className="row">
          {preset && <Badge tone={edited ? "busy" : "neutral"}>{edited ? "Catalog, edited" : "Catalog"}</Badge>}
          {owner && <Badge>{owner.tool}</Badge>}
        </span>
      </td>
    </tr>
  );
}
