#   remit test examples
apiVersion: remit.dev/v1alpha1
kind: WorkflowTest
metadata:
  name: triage
spec:
  workflow: triage
  cases:
    - name: sure labels need no review
      input: {cases: [Refund me, It crashes]}
      results:
        classify:
          - {verdict: SORTED, outputs: {label: {topic: billing, confidence: 1}}}
          - &bug {verdict: SORTED, outputs: {label: {topic: bug, confidence: 0.9}}}
      expect:
        phase: Succeeded
        outputs: {topics: [billing, bug]}
        nodes:
          each[1].classify: {input: {text: It crashes}}
          review: {phase: Skipped, skipReason: ConditionFalse}

    - name: no cases give no topics
      input: {cases: []}
      expect: {phase: Succeeded, outputs: {topics: []}}

    - name: four cases are sorted at a time
      input: {cases: [a, b, c, d, e]}
      results:
        classify: {<<: *bug, takes: 1m}
      expect: {phase: Succeeded, elapsed: 2m}

    - name: only a lead can approve an unsure label
      input: {cases: [Hello]}
      results: &unsure
        classify: {verdict: SORTED, outputs: {label: {topic: other, confidence: 0.2}}}
      decisions:
        - {node: review, action: Approve, by: agent, groups: [support], refused: may not decide here}
        - {node: review, action: Approve, by: lead, groups: [support-leads], after: 3h}
      expect: {phase: Succeeded, outputs: {topics: [other]}, elapsed: 3h}

    - name: a rejection fails the run
      input: {cases: [Hello]}
      results: *unsure
      decisions:
        - {node: review, action: Reject, groups: [support-leads]}
      expect: {phase: Failed, reason: Rejected}

    - name: a review that nobody gives fails the run after a day
      input: {cases: [Hello]}
      results: *unsure
      runFor: 7d
      expect: {phase: Failed, reason: ApprovalTimedOut, elapsed: 1d}

    - name: a confident label of other is a dead letter, and holds up no other case
      input: {cases: [Hello, It crashes]}
      results:
        classify: *bug
        each[0].classify: {verdict: SORTED, outputs: {label: {topic: other, confidence: 1}}}
      expect:
        phase: DeadLettered
        nodes:
          each[0].classify: {failure: {class: Contract, message: honest}}
          each[1].classify: {phase: Succeeded}

    - name: a person retries a blocked case
      input: {cases: [It crashes]}
      results:
        classify: [{verdict: BLOCKED}, *bug]
      decisions:
        - {node: classify, action: Retry}
      expect:
        phase: Succeeded
        nodes:
          classify: {attempts: 2}

    - name: cases must be a list
      input: {cases: Hello}
      expect: {refused: input.cases}
