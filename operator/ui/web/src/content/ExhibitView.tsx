import { ChevronDown, ChevronRight, Download } from "lucide-react";
import { useState } from "react";
import type { Exhibit, RunRef } from "../api/types";
import { exhibitUrl } from "../api/urls";
import { Capped } from "../components/Capped";
import { Dialog } from "../components/Dialog";
import { Notice } from "../components/Notice";
import { bytes } from "../format/numbers";
import "./content.css";
import { ExhibitText } from "./ExhibitText";

interface Props {
  run: RunRef;
  exhibit: Exhibit;
}

const nameOf = ({ output, file }: Exhibit) => (file ? `${output}/${file}` : output);

interface ListProps {
  run: RunRef;
  exhibits: Exhibit[];
  /** How many are open from the start. The others are loaded when they are opened. */
  open: number;
  /** Say which node made each. */
  credited?: boolean;
  gallery?: boolean;
}

export function Exhibits({ run, exhibits, open, credited, gallery }: ListProps) {
  return (
    <Capped items={exhibits} step={48}>
      {(shown) => (
        <div className={gallery ? "gallery" : "stack"}>
          {shown.map((it, index) => (
            <ExhibitView
              key={`${it.node} ${it.digest} ${nameOf(it)}`}
              run={run}
              exhibit={it}
              open={index < open}
              credited={credited}
            />
          ))}
        </div>
      )}
    </Capped>
  );
}

function ExhibitView({ run, exhibit, open: openAtFirst, credited }: Props & { open: boolean; credited?: boolean }) {
  const [open, setOpen] = useState(openAtFirst);
  const Chevron = open ? ChevronDown : ChevronRight;
  return (
    <div className="exhibit">
      <div className="row">
        <button type="button" className="row grow" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Chevron className="muted" aria-hidden />
          <strong className="clip">{nameOf(exhibit)}</strong>
          {credited && <span className="clip muted">{exhibit.node}</span>}
        </button>
        <span className="muted small">{bytes(exhibit.size)}</span>
        {!exhibit.keptOn && <DownloadLink run={run} exhibit={exhibit} />}
      </div>
      {open && (
        <div className="stack">
          <Content run={run} exhibit={exhibit} />
        </div>
      )}
    </div>
  );
}

export function DownloadLink({ run, exhibit }: Props) {
  const label = `Download ${nameOf(exhibit)}`;
  return (
    <a className="button quiet" href={exhibitUrl(run, exhibit, true)} download aria-label={label} title={label}>
      <Download aria-hidden />
    </a>
  );
}

function Content({ run, exhibit }: Props) {
  const url = exhibitUrl(run, exhibit);
  if (exhibit.keptOn) return <p className="muted">It is kept on {exhibit.keptOn}, and only its digest is here.</p>;
  switch (exhibit.media) {
    case "image":
      return <Picture url={url} name={nameOf(exhibit)} />;
    case "video":
      // oxlint-disable-next-line jsx-a11y/media-has-caption -- a worker's recording comes with none
      return <video src={url} controls preload="metadata" aria-label={nameOf(exhibit)} />;
    case "html":
      // An empty sandbox gives it an origin of its own, and no scripts, forms or navigation of this page.
      return <iframe src={url} sandbox="" title={nameOf(exhibit)} referrerPolicy="no-referrer" />;
    case "binary":
      return <p className="muted">It cannot be shown here. Download it to open it.</p>;
    default:
      return <ExhibitText run={run} exhibit={exhibit} />;
  }
}

/** In an `img`, an SVG runs no script and loads nothing. */
function Picture({ url, name }: { url: string; name: string }) {
  const [enlarged, setEnlarged] = useState(false);
  const [broken, setBroken] = useState(false);
  if (broken) return <Notice tone="warn">This image could not be shown.</Notice>;
  return (
    <>
      <button type="button" className="picture" title="Enlarge" onClick={() => setEnlarged(true)}>
        <img src={url} alt={name} loading="lazy" onError={() => setBroken(true)} />
      </button>
      {enlarged && (
        <Dialog title={name} wide onClose={() => setEnlarged(false)}>
          <img src={url} alt={name} />
        </Dialog>
      )}
    </>
  );
}
