import { CircleAlert, CircleCheck, TriangleAlert } from "lucide-react";
import type { Diagnostic } from "../api";
import type { Check } from "./useCheck";

export function toneOf(diagnostics: Diagnostic[]) {
  return diagnostics.length === 0
    ? "neutral"
    : diagnostics.some(({ severity }) => severity === "error")
      ? "bad"
      : "warn";
}

export function Problems({ check, onShow }: { check: Check; onShow: (diagnostic: Diagnostic) => void }) {
  const { diagnostics, isCurrent, error } = check;
  const status = error ? `This could not be checked: ${error.message}` : !isCurrent ? "Checking…" : "No problems";
  return (
    <section className="problems small" aria-label="Problems" aria-busy={!isCurrent && !error}>
      <p
        role="status"
        className={diagnostics.length > 0 ? "unseen" : "row toned"}
        data-tone={error ? "warn" : isCurrent ? "good" : "neutral"}
      >
        {error ? <TriangleAlert aria-hidden /> : <CircleCheck aria-hidden />}
        {diagnostics.length > 0 ? `Problems: ${diagnostics.length}` : status}
      </p>
      {diagnostics.map((it, at) => (
        <button key={at} type="button" data-tone={toneOf([it])} onClick={() => onShow(it)}>
          {it.severity === "error" ? (
            <CircleAlert className="toned" aria-label="Error" />
          ) : (
            <TriangleAlert className="toned" aria-label="Warning" />
          )}
          <span className="grow">
            <strong>{it.node ?? it.field}</strong> {it.message}
          </span>
          {it.line && <span className="muted">line {it.line}</span>}
        </button>
      ))}
    </section>
  );
}
