#   remit test examples
apiVersion: remit.dev/v1alpha1
kind: WorkflowTest
metadata:
  name: fix
spec:
  workflow: fix
  cases:
    - name: failing tests are mended before a person is asked, and the push waits for them
      input: {task: Round prices to cents.}
      results:
        build: &built {outputs: {summary: Prices are rounded.}, costUsd: "0.80"}
        test: [{failure: {class: Tests}}, {}]
        test:repair: {outputs: {answer: A half is now rounded up.}, costUsd: "0.30"}
        push: {outputs: {branch: change/fix, commit: 5f2c}}
      decisions: [{node: review, action: Approve}]
      expect:
        phase: Succeeded
        usage: {costUsd: "1.10", recoveries: 1}
    - name: work that is sent back gets the comment, and nothing is pushed meanwhile
      input: {task: Round prices to cents.}
      results: {build: *built, test: {}}
      decisions: [{node: review, action: Revise, comment: Keep the old name.}]
      expect:
        phase: AwaitingApproval
        nodes:
          build: {attempts: 2, input: {feedback: Keep the old name.}}
          push: {phase: Queued}
