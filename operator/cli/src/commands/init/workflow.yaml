# An agent drafts a note, and a person approves it or sends it back.
apiVersion: remit.dev/v1alpha1
kind: Workflow
metadata:
  name: announce
spec:
  inputSchema:
    type: object
    properties:
      change: {type: string, default: Exports now include the order date.}
  envelope: {maxCostUsd: "1", maxElapsed: 1d}
  nodes:
    - name: draft
      agent: {role: announcer}
      with: {change: input.change, feedback: revision.comment}
    - name: review
      with: {note: nodes.draft.outputs.note}
      approval:
        revise: {to: draft, max: 2}
  outputs:
    note: nodes.draft.outputs.note
