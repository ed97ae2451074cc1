import type { Finding } from "../api/types";
import { Capped } from "../components/Capped";
import { Card } from "../components/Card";
import { Level } from "../content/Level";

export function Findings({ findings }: { findings: Finding[] }) {
  return (
    <Card id="findings" title="Findings" flush>
      <Capped items={findings} step={50}>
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
