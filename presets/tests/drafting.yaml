apiVersion: remit.dev/v1alpha1
kind: WorkflowTest
metadata:
  name: drafting
spec:
  workflow: drafting
  cases:
    - name: the supervisor's answer is the run's
      input: &input {goal: Review my repository, context: {}}
      results:
        supervise:
          verdict: PRESET
          outputs: &answer {scope: The preset does this., preset: repo-review, manifests: "", opinions: []}
      expect: {verdict: PRESET, outputs: *answer, nodes: {supervise: {input: {problems: []}}}}

    - name: an answer with no scope fails the round, and waits for nobody
      input: *input
      results:
        supervise: {verdict: PRESET, outputs: {<<: *answer, scope: " "}}
      expect: {phase: Failed, nodes: {supervise: {failure: {class: Contract}}}}
