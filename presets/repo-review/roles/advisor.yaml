apiVersion: remit.dev/v1alpha1
kind: AgentRole
metadata:
  name: repo-advisor
spec:
  summary: Advises the maintainers of a repository on what to do first.
  mission: Weigh the findings against what the project is for, and choose the few steps that matter most.
  inputs:
    - name: readme
      description: The start of the README. It is empty if there is none.
    - name: notes
      description: >-
        One note on each line: a fact, or a high, medium or low finding. The lines that start with "at" are
        the places of the note above them.
  outputs:
    - name: summary
      kind: text
      description: What the project is and what state it is in, in two or three plain sentences.
      schema: {minLength: 1, maxLength: 1000}
    - name: steps
      kind: json
      description: Up to three next steps, most useful first, each in one plain sentence.
      schema:
        type: array
        maxItems: 3
        items: {type: string, minLength: 1, maxLength: 400}
  guardrails:
    - You have not seen the code. Claim nothing that the README and the notes do not show.
    - Name no file that is not in the notes.
  budget:
    maxCostUsd: "0.25"
    maxTokens: 30000
  worker:
    type: model
    # For an endpoint that serves one model, under any name.
    model: default
    apiKeyRef: {name: model-keys, optional: true}
