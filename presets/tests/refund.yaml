#   remit test presets
apiVersion: remit.dev/v1alpha1
kind: WorkflowTest
metadata:
  name: refund
spec:
  workflow: refund
  # The clock starts at 2000-01-01T00:00:00Z.
  cases:
    - name: a small, plain request is paid item by item, at the order's amounts
      input: &input
        message: Both cups broke. Refund them.
        order: &order
          id: A1
          currency: EUR
          deliveredAt: "1999-12-02T00:00:00Z"
          items:
            - &red {id: red, name: Red cup, amount: 4000}
            - &blue {id: blue, name: Blue cup, amount: 6000}
            - &pot {id: pot, name: Pot, amount: 1}
      results: &decided
        triage: &asked {verdict: REFUND, outputs: &damaged {reason: damaged, quote: Refund them}}
        find: &found {verdict: FOUND, outputs: &cups {items: [{id: red, quote: Both cups}, {id: blue, quote: Both cups}]}}
        decide: &both {outputs: {decision: &decision {items: [{<<: *red, refusal: null}, {<<: *blue, refusal: null}]}}}
        add: &within {outputs: {total: 10000}}
        pay: [{}, {}]
      expect:
        verdict: REFUNDED
        outputs: {refunded: [red, blue]}
        nodes:
          decide: {input: *decision}
          add: {input: {amounts: [4000, 6000]}}
          approve: {phase: Skipped}
          refunds[1].pay: {input: {body: {order: A1, item: blue, amount: 6000, currency: EUR, reason: damaged}}}

    - name: past the limit, with what was refunded before, a person approves
      input: {<<: *input, order: {<<: *order, items: [*red, *blue, {<<: *pot, refunded: true}]}}
      results: {<<: *decided, add: {outputs: {total: 10001}}}
      decisions: [{node: approve, action: Approve}]
      expect: {verdict: REFUNDED, nodes: {add: {input: {amounts: [1, 4000, 6000]}}}}

    - name: a currency with no limit waits for a person
      input: {<<: *input, order: {<<: *order, currency: JPY}}
      results: &unpaid {triage: *asked, find: *found, decide: *both, add: *within}
      expect: {phase: AwaitingApproval}

    - name: so do items that are a guess
      input: *input
      results: {<<: *unpaid, find: {verdict: UNSURE, outputs: *cups}}
      expect: {phase: AwaitingApproval}

    - name: a doubtful request that a person rejects pays nothing
      input: *input
      results: {<<: *unpaid, triage: {verdict: UNSURE, outputs: *damaged}}
      decisions: [{node: approve, action: Reject}]
      expect: {phase: Failed, nodes: {refunds: {phase: Skipped}}}

    - name: a second past 30 days it is declined
      input: {<<: *input, order: {<<: *order, deliveredAt: "1999-12-01T23:59:59Z"}}
      results:
        <<: *unpaid
        decide:
          outputs:
            decision: &late
              items: [{<<: *red, refusal: &why It was delivered more than 30 days ago.}, {<<: *blue, refusal: *why}]
        add: &zero {outputs: {total: 0}}
      expect: {verdict: DECLINED, nodes: {decide: {input: *late}}}

    - name: a parcel is not lost before it is due
      input: {<<: *input, order: {<<: *order, deliveredAt: "2000-01-02T00:00:00Z", items: [*red, *blue]}}
      results:
        <<: *unpaid
        triage: {verdict: REFUND, outputs: {<<: *damaged, reason: not-delivered}}
        decide:
          outputs:
            decision: &early {items: [{<<: *red, refusal: &soon It is not due yet.}, {<<: *blue, refusal: *soon}]}
      expect: {verdict: DECLINED, nodes: {decide: {input: *early}}}

    - name: an item is not refunded twice, and an unwanted final sale not at all
      input: {<<: *input, order: {<<: *order, items: [{<<: *red, refunded: true}, {<<: *blue, finalSale: true}]}}
      results:
        <<: *unpaid
        triage: {verdict: REFUND, outputs: {<<: *damaged, reason: unwanted}}
        decide:
          outputs:
            decision: &refused
              items: [{<<: *red, refusal: It has been refunded already.}, {<<: *blue, refusal: It was a final sale.}]
      expect: {verdict: DECLINED, nodes: {decide: {input: *refused}}}

    - name: a payment that fails is tried again alone, and a person may give it up
      input: *input
      results: {<<: *unpaid, "refunds[0].pay": [{}], "refunds[1].pay": {failure: {class: Environment}}}
      decisions: [{node: "refunds[1].pay", action: Skip}]
      expect: {verdict: PARTLY_REFUNDED, outputs: {refunded: [red]}, nodes: {"refunds[1].pay": {attempts: 3}}}

    - name: a refund that was due and was not paid is not called declined
      input: *input
      results: {<<: *unpaid, pay: {failure: {class: Permission}}}
      decisions: [{node: "refunds[0].pay", action: Skip}, {node: "refunds[1].pay", action: Skip}]
      expect: {verdict: NOT_PAID, outputs: {refunded: []}}

    - name: an item that is not in the order is refused
      input: *input
      results: {triage: *asked, find: {verdict: FOUND, outputs: {items: [{id: piano, quote: Both cups}]}}}
      expect: {phase: DeadLettered, nodes: {find: {failure: {message: successCriteria.ordered}}}}

    - name: another kind of request ends with nothing paid
      input: *input
      results:
        triage: {verdict: NOT_A_REFUND, outputs: {reason: none, quote: Both cups broke}}
        decide: &none {outputs: {decision: {items: []}}}
        add: *zero
      expect: {verdict: NOT_A_REFUND, nodes: {decide: {input: {items: []}}}}

    - name: so does a request for something that is not in the order
      input: *input
      results: {triage: *asked, find: {verdict: NONE, outputs: {items: []}}, decide: *none, add: *zero}
      expect: {verdict: NO_ITEMS}

    - name: the sum cannot be skipped
      input: *input
      skip: [add]
      expect: {refused: required}
