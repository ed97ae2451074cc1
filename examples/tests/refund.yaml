#   remit test examples
# The program's steps are scripted too, so these try the nodes that it calls, and not its code.
apiVersion: remit.dev/v1alpha1
kind: WorkflowTest
metadata:
  name: refund-program
spec:
  workflow: refund-program
  cases:
    - name: a payment is tried again before the program hears of it
      input: {message: Refund the cup., order: {id: A1}}
      results:
        refund:
          - calls: [{kind: agent, node: triage, input: {message: Refund the cup.}}]
          - calls: [{kind: agent, node: find, input: {message: Refund the cup.}}]
          - calls: [{kind: approval, node: approve, input: {total: 12000}}]
          - calls: [{kind: effect, node: pay, input: {item: cup, amount: 12000}}]
          - {verdict: REFUNDED, outputs: {refunded: [cup], refusals: {}}}
        triage: {verdict: REFUND, outputs: {reason: damaged}}
        find: {verdict: FOUND, outputs: {ids: [cup]}}
        pay: [{failure: {class: Environment, message: status 503}}, {}]
      decisions: [{node: approve, action: Approve}]
      expect:
        verdict: REFUNDED
        outputs: {refunded: [cup]}
        nodes:
          refund[3].pay: {attempts: 2, input: {body: {item: cup, amount: 12000}}}
