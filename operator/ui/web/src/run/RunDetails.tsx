import { Section } from "../components/Card";
import { Digest } from "../components/Digest";
import { Facts } from "../components/Facts";
import { Value } from "../content/Value";
import { ArtifactView } from "./ArtifactView";
import type { LiveRun } from "./live";

export function RunDetails({ live }: { live: LiveRun }) {
  const { metadata, spec, status } = live.run;
  return (
    <div className="padded stack loose">
      <h2 className="unseen">Input and output</h2>
      <Section title="Input">
        {spec.input == null ? <p className="muted">None was given.</p> : <Value value={spec.input} />}
      </Section>
      <Section title="Outputs">
        {status?.outputsArtifact ? (
          <ArtifactView node="" artifact={status.outputsArtifact} />
        ) : status?.outputs == null ? (
          <p className="muted">
            {status?.phase === "Succeeded"
              ? "Its workflow declares none."
              : "Only a run that has succeeded has outputs."}
          </p>
        ) : (
          <Value value={status.outputs} />
        )}
      </Section>
      {spec.cause && (
        <Section title="Started by">
          <Value value={spec.cause} />
        </Section>
      )}
      <Section title="Record">
        <Facts
          facts={{
            UID: <code>{metadata.uid}</code>,
            Plan: status?.plan && <Digest value={status.plan} />,
            Journal: status?.journal && <Digest value={status.journal} />,
            "Told to skip": spec.skip?.join(", "),
          }}
        />
      </Section>
    </div>
  );
}
