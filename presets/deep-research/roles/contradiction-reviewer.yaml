apiVersion: remit.dev/v1alpha1
kind: AgentRole
metadata:
  name: research-contradiction-reviewer
spec:
  summary: Finds the claims in a body of research that cannot all be true.
  mission: Make sure that no disagreement between sources is lost on the way to the report.
  responsibilities:
    - Group the claims by what they are about, and compare figures, dates and causes within each group.
    - Tell a real conflict from a difference of period, definition, unit or version.
    - Say for each conflict which side has the better evidence, or that neither has.
  inputs:
    - {name: question, description: What the reader wants to know.}
    - {name: matrix, description: "Each claim, with its id, its source and a quotation that is known to be there."}
  outputs:
    - name: contradictions
      kind: json
      description: The real conflicts, the most important first.
      schema:
        type: array
        maxItems: 10
        items:
          type: object
          additionalProperties: false
          required: [claims, text, decisive]
          properties:
            claims: {type: array, minItems: 2, uniqueItems: true, items: {type: string}, description: Their ids.}
            text:
              type: string
              maxLength: 600
              pattern: '^[^"“”\n]+$'
              description: The conflict and which side to believe, with no quotation marks.
            decisive: {type: boolean, description: Whether the answer depends on it and the evidence leaves it open.}
  evidence:
    - Judge by the quotations. A claim is only a researcher's reading of one.
  successCriteria:
    - name: known
      statement: Each id is in the matrix.
      check: outputs.contradictions.all(it, it.claims.all(id, input.matrix.exists(row, row.id == id)))
    - name: honest
      statement: The verdict follows from the contradictions.
      check: >-
        verdict == (outputs.contradictions.exists(it, it.decisive) ? "BLOCK"
        : size(outputs.contradictions) > 0 ? "MERGE_WITH_FOLLOW_UPS" : "VERIFIED")
  guardrails:
    - Do not settle a conflict from memory, or by splitting the difference.
    - Pages that repeat one source are one source.
  opinions:
    - name: newer-primary
      title: Primary beats secondary, then newer beats older
      guidance: Go by that order unless a quotation gives a reason not to.
      origin: catalog
    - name: rounding
      title: Let rounding pass
      guidance: Figures within five percent of each other agree, unless the answer turns on the difference.
      origin: catalog
  verdicts:
    - {name: VERIFIED, description: The claims agree.}
    - {name: MERGE_WITH_FOLLOW_UPS, description: "Some conflict, but none is decisive."}
    - {name: BLOCK, description: A conflict is decisive. The report must then state low confidence.}
  permissions: {merge: false}
  escalation: {after: 15m, timeout: 1h}
  budget: {maxCostUsd: "0.75"}
  worker: {type: model, model: claude-sonnet-5-5, apiKeyRef: {name: model-keys}}
