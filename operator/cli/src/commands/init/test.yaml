# Results and decisions are scripted, so no worker runs and nobody waits.
apiVersion: remit.dev/v1alpha1
kind: WorkflowTest
metadata:
  name: announce
spec:
  workflow: announce
  cases:
    - name: a note that is sent back is drafted again, with the comment
      results:
        draft:
          - outputs: {note: The export serializer emits order_date.}
          - outputs: {note: Exports now show when each order was placed.}
      decisions:
        - {node: review, action: Revise, comment: Leave out the jargon.}
        - {node: review, action: Approve}
      expect:
        phase: Succeeded
        outputs: {note: Exports now show when each order was placed.}
        nodes:
          draft: {input: {feedback: Leave out the jargon.}}
    - name: a rejected note fails the run
      results:
        draft: {outputs: {note: Something has changed.}}
      decisions:
        - {node: review, action: Reject}
      expect: {phase: Failed, reason: Rejected}
