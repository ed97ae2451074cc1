#   remit test presets
apiVersion: remit.dev/v1alpha1
kind: WorkflowTest
metadata:
  name: announce
spec:
  workflow: announce
  cases:
    - name: as shipped, nothing is drafted, asked or posted
      input: {notes: Exports are twice as fast.}
      expect: {verdict: DISABLED, usage: {nodeExecutions: 0}, nodes: {draft: {skipReason: RoleDisabled}}}
---
apiVersion: remit.dev/v1alpha1
kind: WorkflowTest
metadata:
  name: announce-enabled
spec:
  workflow: announce
  enable: [announce-writer]
  cases:
    - name: each post waits for its own approval
      input: &input {notes: Exports are twice as fast., link: https://example.com/2.0}
      results:
        draft: &drafted {verdict: DRAFTED, outputs: &post {text: &text "Faster exports: https://example.com/2.0", basis: [twice as fast]}}
        post: [{}]
      decisions: [{node: "channels[1].approve", action: Approve}]
      expect:
        phase: AwaitingApproval
        nodes:
          channels[0].approve: {phase: AwaitingApproval}
          channels[1].post: {input: {body: {channel: forum, text: *text}}}

    - name: a revision can drop one post and leave the other
      input: *input
      results:
        channels[0].draft: [*drafted, {verdict: NO_POST, outputs: {text: "", basis: []}}]
        channels[1].draft: *drafted
        post: [{}]
      decisions:
        - {node: "channels[0].approve", action: Revise, comment: Drop it.}
        - {node: "channels[1].approve", action: Approve}
      expect:
        verdict: POSTED
        outputs: {posts: [{channel: forum, text: *text}]}
        nodes: {"channels[0].draft": {input: {feedback: Drop it.}}}

    - name: a rejection stops every post that still waits
      input: *input
      results: {draft: *drafted}
      decisions: [{node: "channels[0].approve", action: Reject}]
      expect: {phase: Failed, nodes: {post: {phase: Skipped}}}

    - name: silence is no approval
      input: *input
      results: {draft: *drafted}
      runFor: 7d
      expect: {reason: ApprovalTimedOut, nodes: {post: {phase: Skipped}}}

    - name: a draft with another link, or with no basis in the notes, reaches no approver
      input: *input
      results:
        channels[0].draft: {verdict: DRAFTED, outputs: {<<: *post, text: "See https://other.example.com/"}}
        channels[1].draft: {verdict: DRAFTED, outputs: {<<: *post, basis: [ten times as fast]}}
      expect:
        phase: DeadLettered
        nodes:
          channels[0].draft: {failure: {message: successCriteria.linked}}
          channels[1].draft: {failure: {message: successCriteria.grounded}}

    - name: nor does one with a second link that has no scheme
      input: *input
      results: {draft: {verdict: DRAFTED, outputs: {<<: *post, text: "www.example.org https://example.com/2.0"}}}
      expect: {phase: DeadLettered, nodes: {draft: {failure: {message: successCriteria.linked}}}}

    - name: with no news, nobody is asked
      input: *input
      results: {draft: {verdict: NO_POST, outputs: {text: "", basis: []}}}
      expect: {verdict: NOT_POSTED}
