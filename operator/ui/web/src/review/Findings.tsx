import type { Finding } from "../api/types";
import { Capped } from "../components/Capped";
import { Card } from "../components/Card";
import { Level } from "../content/Level";

const gravity = { error: 0, warning: 1, note: 2, none: 3 };

export function Findings({ findings }: { findings: Finding[] }) {
  return (
    <Card id="findings" title="Findings" flush>
      <Capped items={findings.toSorted((a, b) => gravity[a.level] - gravity[b.level])} step={50}>
        {(shown) => (
          <ul className="plain divided">
            {shown.map(({ level, rule, file, line, message, tool, node }, index) => (
              <li key={index} className="stack tight">
                <div className="row wrap prose">
                  <Level level={level} />
                  {rule && <strong>{rule}</strong>}
                  {file && <code>{line ? `${file}:${line}` : file}</code>}
                  <span className="muted small">
                    {tool}, in {node}
                  </span>
                </div>
                <p className="prose">{message}</p>
              </li>
            ))}
          </ul>
        )}
      </Capped>
    </Card>
  );
}
