#   remit test presets
apiVersion: remit.dev/v1alpha1
kind: WorkflowTest
metadata:
  name: support-triage
spec:
  workflow: support-triage
  cases:
    - name: only the uncertain case is reviewed, and by default nothing is sent
      input: &input
        tickets: [{id: T1, message: I forgot my password.}, {id: T2, message: My password is odd.}]
        articles: &articles [{id: reset, text: "Choose Reset on the sign-in page: https://example.com/in"}]
      results: &triaged
        classify: &sure
          takes: 1m
          verdict: SURE
          outputs: &class {category: account, priority: normal, note: A password., quote: password}
        tickets[1].classify: {verdict: UNSURE, outputs: *class}
        investigate: &answered
          takes: 1m
          verdict: ANSWERED
          outputs: &draft {note: A reset will do., reply: Choose Reset., citations: [{article: reset, quote: Choose Reset on}]}
        review: {takes: 1m, verdict: BLOCK, outputs: {note: It may be a break-in., faults: []}}
        pack:
          outputs:
            packet: &packet
              cases:
                - &first {id: T1, category: account, priority: normal, reviewed: false, notes: [A password., A reset will do.], reply: Choose Reset.}
                - {<<: *first, id: T2, reviewed: true, notes: [A password., A reset will do., It may be a break-in.], reply: null}
      expect:
        phase: Succeeded
        elapsed: 2m
        outputs: {sent: [], forPeople: [T2]}
        nodes:
          tickets[0].review: {phase: Skipped}
          pack: {input: *packet}
          approve: {phase: Skipped}

    - name: replies wait for a person
      input: &sending {<<: *input, send: true}
      results: *triaged
      expect: {phase: AwaitingApproval, nodes: {approve: {input: {replies: [*first], toReadAllReplies: remit artifacts test pack packet}}}}

    - name: what is approved is sent, after one revision
      input: *sending
      results: {<<: *triaged, reply: [{}]}
      decisions: [{node: approve, action: Revise, comment: Be warmer.}, {node: approve, action: Approve}]
      expect:
        outputs: {sent: [T1], forPeople: [T2]}
        nodes:
          investigate: {input: {feedback: Be warmer.}}
          reply: {input: {body: {ticket: T1, text: Choose Reset.}}}

    - name: a rejected batch sends nothing
      input: *sending
      results: *triaged
      decisions: [{node: approve, action: Reject}]
      expect: {phase: Failed, nodes: {replies: {phase: Skipped}}}

    - name: nor does one that nobody looks at
      input: *sending
      results: *triaged
      runFor: 2d
      expect: {reason: ApprovalTimedOut, nodes: {replies: {phase: Skipped}}}

    - name: a reply that the help desk refuses waits as a dead letter
      input: *sending
      results: {<<: *triaged, reply: {failure: {class: Permission}}}
      decisions: [{node: approve, action: Approve}]
      expect: {phase: DeadLettered}

    - name: a draft with a link of its own is dropped, and its ticket goes to a person
      input: {tickets: [{id: T1, message: I forgot my password.}], articles: *articles, send: true}
      results:
        classify: *sure
        investigate: {verdict: ANSWERED, outputs: {<<: *draft, reply: "Sign in at https://other.example.com/"}}
        pack:
          outputs:
            packet: &dropped
              cases:
                - <<: *first
                  reply: null
                  notes:
                    - A password.
                    - >-
                      A step failed: successCriteria.links: not met: Each link in the reply is one of an article's,
                      whole, and has a space or a line break on both sides.
      expect: {outputs: {forPeople: [T1]}, nodes: {pack: {input: *dropped}, approve: {phase: Skipped}}}

    - name: a part of an article's link, or one with no scheme, is a link of its own
      input:
        tickets: [{id: T1, message: My password?}, {id: T2, message: My password?}, {id: T3, message: My password?}]
        articles: [{id: reset, text: "Choose Reset on https://example.com/in."}]
      results:
        classify: *sure
        tickets[0].investigate: {verdict: ANSWERED, outputs: {<<: *draft, reply: "See https://example.co"}}
        tickets[1].investigate: {verdict: ANSWERED, outputs: {<<: *draft, reply: See WWW.example.org}}
        tickets[2].investigate: {verdict: ANSWERED, outputs: {<<: *draft, reply: "See https://example.com/in"}}
        pack: {outputs: {packet: *dropped}}
      expect:
        nodes:
          tickets[0].investigate: &strange {failure: {message: successCriteria.links}}
          tickets[1].investigate: *strange
          tickets[2].investigate: {phase: Succeeded}

    - name: an urgent case whose review fails gets no reply
      input: {tickets: [{id: T1, message: My password was stolen.}], articles: *articles}
      results:
        classify: {verdict: SURE, outputs: {<<: *class, priority: urgent}}
        investigate: *answered
        review: {failure: {class: Budget, message: no room}}
        pack:
          outputs:
            packet: &unreviewed
              cases: [{<<: *first, priority: urgent, reply: null, notes: [A password., A reset will do., "A step failed: no room"]}]
      expect: {nodes: {pack: {input: *unreviewed}}}

    - name: a packet with a ticket twice is refused
      input: {tickets: [&twice {id: T1, message: I forgot my password.}, *twice], articles: *articles}
      results: {classify: *sure, investigate: *answered, pack: {outputs: {packet: {cases: [*first, *first]}}}}
      expect: {phase: Failed, nodes: {pack: {failure: {message: successCriteria.once}}}}

    - name: the gate cannot be skipped
      input: *sending
      skip: [approve]
      expect: {refused: approve}
