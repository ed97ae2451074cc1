# Does a simpler classifier do as well? It knows only lower case and no crashes, so this ends in a regression.
#   remit eval examples/eval/triage.yaml --html report.html
apiVersion: remit.dev/v1alpha1
kind: WorkflowEval
metadata:
  name: simpler-classifier
spec:
  baseline:
    files: [../triage.yaml]
  candidate:
    files: [../triage.yaml]
    overrides:
      - node: classify
        worker:
          type: command
          command:
            - sh
            - -c
            - |
              if grep -q refund "$REMIT_INPUT"; then echo '{"topic": "billing", "confidence": 1}'
              else echo '{"topic": "other", "confidence": 0.2}'
              fi > "$REMIT_OUTPUT/label"
              echo SORTED > "$REMIT_OUTPUT/verdict"
  decisions:
    - {node: review, action: Approve}
  checks:
    - name: right topic
      expression: outputs.topics == [expected]
  cases:
    - {name: billing 1, input: {cases: ["Refund me"]}, expected: billing}
    - {name: billing 2, input: {cases: ["I want a refund for March"]}, expected: billing}
    - {name: billing 3, input: {cases: ["Please refund the second charge"]}, expected: billing}
    - {name: billing 4, input: {cases: ["Where is my refund?"]}, expected: billing}
    - {name: billing 5, input: {cases: ["The refund went to the wrong card"]}, expected: billing}
    - {name: billing 6, input: {cases: ["Can I get a partial refund?"]}, expected: billing}
    - {name: billing 7, input: {cases: ["Refund the shipping too"]}, expected: billing}
    - {name: billing 8, input: {cases: ["I was promised a refund"]}, expected: billing}
    - {name: billing 9, input: {cases: ["Cancel the plan and refund it"]}, expected: billing}
    - {name: billing 10, input: {cases: ["No refund has come"]}, expected: billing}
    - {name: bug 1, input: {cases: ["It crashes"]}, expected: bug}
    - {name: bug 2, input: {cases: ["The app crashes at login"]}, expected: bug}
    - {name: bug 3, input: {cases: ["Export crashed twice"]}, expected: bug}
    - {name: bug 4, input: {cases: ["A crash when I upload a photo"]}, expected: bug}
    - {name: bug 5, input: {cases: ["The editor crashes on paste"]}, expected: bug}
    - {name: bug 6, input: {cases: ["It crashed after the update"]}, expected: bug}
    - {name: bug 7, input: {cases: ["Search makes it crash"]}, expected: bug}
    - {name: other 1, input: {cases: ["Hello"]}, expected: other}
    - {name: other 2, input: {cases: ["Do you have an office in Lisbon?"]}, expected: other}
    - {name: other 3, input: {cases: ["Thank you for the help"]}, expected: other}
