import "./spend.css";
import type { Envelope, Usage } from "../api/types";
import { Meter } from "../components/Meter";
import { useNow } from "../components/Time";
import { compact, count, dollars } from "../format/numbers";
import { duration, parseDuration } from "../format/time";

interface Props {
  usage: Usage;
  envelope: Envelope;
  from?: string | null;
  to?: string | null;
}

/** What a run has used of each limit. What running attempts hold is drawn fainter. */
export function Spend({ usage, envelope, from, to }: Props) {
  const now = useNow(!to);
  const elapsed = from ? (to ? Date.parse(to) : now) - Date.parse(from) : 0;
  return (
    <section className="card spend" aria-label="Spend against the envelope">
      <Limit label="Cost" used={usage.costUsd} held={usage.reservedUsd} max={envelope.maxCostUsd} format={dollars} />
      <Limit label="Tokens" used={usage.tokens} held={usage.reservedTokens} max={envelope.maxTokens} format={compact} />
      <Limit
        label="Time"
        used={elapsed}
        max={envelope.maxElapsed && parseDuration(envelope.maxElapsed)}
        format={duration}
      />
      <Limit label="Attempts" used={usage.nodeExecutions} max={envelope.maxNodeExecutions} />
      <Limit label="By agents" used={usage.agentAssignments} max={envelope.maxAgentAssignments} />
      <Limit label="Recoveries" used={usage.recoveries} max={envelope.maxRecoveries} />
    </section>
  );
}

type Amount = string | number | null | undefined;

interface LimitProps {
  label: string;
  used: Amount;
  held?: Amount;
  max: Amount;
  format?: (amount: number) => string;
}

function Limit({ label, format = count, ...amounts }: LimitProps) {
  const [used, held, max] = [Number(amounts.used ?? 0), Number(amounts.held ?? 0), Number(amounts.max ?? 0)];
  return (
    <div className="stack tight">
      <span className="caption clip">
        {label}
        {held > 0 && ` · ${format(held)} held`}
      </span>
      <span className="grow">
        <strong>{format(used)}</strong> <span className="muted small">of {format(max)}</span>
      </span>
      <Meter label={label} value={used} reserved={held} max={max} tone={used >= 0.8 * max ? "warn" : "busy"} />
    </div>
  );
}
