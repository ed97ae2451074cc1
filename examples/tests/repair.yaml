#   remit test examples
apiVersion: remit.dev/v1alpha1
kind: WorkflowTest
metadata:
  name: repair
spec:
  workflow: repair
  cases:
    - name: a test that passes at once is shipped
      input: {passesOnRound: 1}
      results:
        verify.test: {verdict: PASS}
        lint: &untidy {failure: {class: Logic}}
        ship: {}
      expect:
        phase: Succeeded
        outputs: {rounds: 1, lint: Logic}
        nodes:
          audit: {phase: Skipped, skipReason: NotChosen}
          done: {outputs: {succeeded: [ship]}}

    - name: a test that takes three rounds is audited
      input: {passesOnRound: 3}
      results:
        verify.test: [{verdict: RETRY}, {verdict: RETRY}, {verdict: PASS}]
        lint: *untidy
        audit: {}
      expect:
        phase: Succeeded
        outputs: {rounds: 3}
        nodes:
          verify.rounds[1].test: {input: {fixed: false}}
          verify.rounds[2].test: {input: {fixed: true}}
          ship: {phase: Skipped, skipReason: NotChosen}

    - name: four rounds without a pass fail the run
      input: {passesOnRound: 5}
      results:
        verify.test: {verdict: RETRY}
        lint: *untidy
      expect:
        phase: Failed
        reason: NodeFailed
        message: did not hold after 4 iterations
        nodes:
          ship: {phase: Skipped, skipReason: RunEnded}
          audit: {phase: Skipped, skipReason: RunEnded}

    - name: slow rounds run out of time
      input: {passesOnRound: 3}
      results:
        verify.test: {verdict: RETRY, takes: 6m}
        lint: *untidy
      expect:
        phase: Failed
        reason: EnvelopeExceeded
        elapsed: 10m
        nodes:
          verify.rounds[1].test: {phase: Cancelled}
