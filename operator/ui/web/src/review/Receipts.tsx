import { ShieldAlert, ShieldCheck } from "lucide-react";
import type { ReceiptCheck } from "../api/types";
import { Badge } from "../components/Badge";
import { Capped } from "../components/Capped";
import { Card } from "../components/Card";
import { Digest } from "../components/Digest";

export function Receipts({ receipts }: { receipts: ReceiptCheck[] }) {
  return (
    <Card id="receipts" title="Receipts" flush>
      <Capped items={receipts.toSorted((a, b) => Number(a.verified) - Number(b.verified))} step={12}>
        {(shown) => (
          <ul className="plain divided">
            {shown.map(({ node, digest, verified, problem, executor }) => (
              <li key={node + digest}>
                <div className="row wrap">
                  <Badge tone={verified ? "good" : "bad"} icon={verified ? ShieldCheck : ShieldAlert}>
                    {verified ? "Verified" : "Does not verify"}
                  </Badge>
                  <strong className="clip">{node}</strong>
                  <span className="grow clip muted small">{executor}</span>
                  <Digest value={digest} />
                </div>
                {problem && <p className="prose">{problem}</p>}
              </li>
            ))}
          </ul>
        )}
      </Capped>
    </Card>
  );
}
