import { Link } from "react-router";
import type { CapabilityEvidence } from "../api/types";
import { Section } from "../components/Card";
import { Facts } from "../components/Facts";
import { Ago } from "../components/Time";
import { sentence } from "../format/words";
import { runLink } from "../shell/links";
import { useProject } from "../shell/project";

/** What a Runner says that it can do, beside when it was last seen to. */
export function Capabilities({ claimed, uses }: { claimed: string[]; uses: CapabilityEvidence[] }) {
  const project = useProject();
  const names = [...new Set([...claimed, ...uses.map((it) => it.capability)])];
  if (names.length === 0) return null;

  function lastUse(name: string) {
    const use = uses.find((it) => it.capability === name);
    if (!use) return <span className="muted">Not yet seen in use</span>;
    return (
      <p>
        Used <Ago time={use.evidencedAt} />, in <Link to={runLink({ project, run: use.run }, use.node)}>{use.run}</Link>
      </p>
    );
  }

  return (
    <Section title="Capabilities">
      <Facts facts={Object.fromEntries(names.map((name) => [sentence(name), lastUse(name)]))} />
    </Section>
  );
}
