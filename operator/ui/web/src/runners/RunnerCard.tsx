import { Boxes, Laptop } from "lucide-react";
import { Link } from "react-router";
import type { CapabilityEvidence, RunnerBinding } from "../api/types";
import { Badge } from "../components/Badge";
import { Card, Section } from "../components/Card";
import { Facts } from "../components/Facts";
import { Meter } from "../components/Meter";
import { Ago } from "../components/Time";
import { Hint } from "../editor/form/Hint";
import { capitalised, sentence } from "../format/words";
import { runLink } from "../shell/links";
import { useProject } from "../shell/project";
import { Capabilities } from "./Capabilities";

export function RunnerCard({ runner, uses }: { runner: RunnerBinding; uses: CapabilityEvidence[] }) {
  const project = useProject();
  const { metadata, spec, status } = runner;
  const { machine, pods, keySince, claims = [], conditions = [] } = status ?? {};
  const ready = conditions.find(({ type }) => type === "Ready");
  const capacity = spec.pool?.maxPods ?? Math.min(machine?.capacity ?? 0, spec.capacity ?? Infinity);
  // A pool that is ready says only how many pods it has.
  const remark = pods && ready?.status === "True" ? undefined : ready?.message;
  const Icon = spec.pool ? Boxes : Laptop;

  const health =
    spec.drain || machine?.draining ? (
      <Badge tone="warn">Draining</Badge>
    ) : ready?.status === "True" ? (
      <Badge tone="good">Ready</Badge>
    ) : (
      <Badge tone="bad">{ready?.reason ? sentence(ready.reason) : "Not ready"}</Badge>
    );
  return (
    <Card
      title={
        <>
          <Icon className="muted" aria-hidden /> {metadata.name}
        </>
      }
      aside={health}
    >
      {remark && (
        <p className="prose">
          <Hint text={capitalised(remark)} />
        </p>
      )}
      {capacity > 0 && <Meter label={`Attempts on ${metadata.name}`} value={claims.length} max={capacity} />}
      <Facts
        facts={{
          Holds: capacity > 0 && `${claims.length} of ${capacity}`,
          [ready?.status === "True" ? "Became ready" : "Not ready since"]: ready && (
            <Ago time={ready.lastTransitionTime} />
          ),
          Pods: pods && `${pods.busy} busy, ${pods.idle} idle, ${pods.starting} starting`,
          Image: spec.pool?.template?.image,
          Machine: machine && `${machine.platform}, Runner ${machine.version}`,
          Isolation: machine && (machine.isolation ?? <Badge tone="warn">None</Badge>),
          Agents: machine?.agents?.map(({ type, version }) => `${type} ${version}`).join(", "),
          Workflows: spec.workflows?.join(", "),
          Workers: spec.workers?.join(", "),
          Labels: Object.entries(metadata.labels ?? {})
            .map((label) => label.join("="))
            .join(", "),
          "Key made": keySince && <Ago time={keySince} />,
          Created: metadata.creationTimestamp && <Ago time={metadata.creationTimestamp} />,
        }}
      />
      <Capabilities claimed={machine?.capabilities ?? []} uses={uses} />
      {claims.length > 0 && (
        <Section title="At work on">
          {claims.map(({ run, node }) => (
            <Link key={`${run} ${node}`} to={runLink({ project, run }, node)}>
              {node} in {run}
            </Link>
          ))}
        </Section>
      )}
    </Card>
  );
}
