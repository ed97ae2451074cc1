apiVersion: remit.dev/v1alpha1
kind: Workflow
metadata:
  name: refund
spec:
  inputSchema:
    type: object
    additionalProperties: false
    required: [message, order]
    properties:
      message:
        description: What the customer wrote.
        type: string
        minLength: 1
        maxLength: 10000
      order:
        description: The order, from your own records and never from the customer.
        type: object
        additionalProperties: false
        required: [id, currency, deliveredAt, items]
        properties:
          id: {type: string, minLength: 1, maxLength: 100}
          currency: {type: string, pattern: '^[A-Z]{3}$'}
          deliveredAt:
            description: When it was delivered or due, as in 2030-01-31T12:00:00Z.
            type: string
            pattern: '^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$'
          items:
            description: One entry for each unit that can be refunded by itself. Each id must be different.
            type: array
            minItems: 1
            maxItems: 50
            items:
              type: object
              additionalProperties: false
              required: [id, name, amount]
              properties:
                id: {type: string, minLength: 1, maxLength: 100}
                name: {type: string, minLength: 1, maxLength: 300}
                amount:
                  description: What was paid, in the currency's smallest unit.
                  type: integer
                  minimum: 1
                  maximum: 1000000000000
                finalSale: {type: boolean}
                refunded: {type: boolean}
  envelope:
    maxCostUsd: "2"
    maxNodeExecutions: 200
    maxElapsed: 7d
  nodes:
    - name: triage
      agent: {role: refund-triager}
      with: {message: input.message}
      required: true
    # It is not shown the amounts, and cannot name one.
    - name: find
      when: nodes.triage.verdict != "NOT_A_REFUND"
      agent: {role: refund-item-finder}
      with:
        message: input.message
        items: 'input.order.items.map(item, {"id": item.id, "name": item.name})'

    # The policy. Expressions decide, and the task only stores the decision.
    - name: decide
      with:
        items: >-
          input.order.items.filter(item, nodes.find.outputs.?items.orValue([]).exists(it, it.id == item.id)).map(item, {
            "id": item.id,
            "name": item.name,
            "amount": item.amount,
            "refusal": item.?refunded.orValue(false) ? "It has been refunded already."
              : timestamp(run.startedAt) - timestamp(input.order.deliveredAt) > duration("720h")
                ? "It was delivered more than 30 days ago."
              : timestamp(run.startedAt) < timestamp(input.order.deliveredAt)
                && nodes.triage.outputs.reason == "not-delivered" ? "It is not due yet."
              : item.?finalSale.orValue(false) && nodes.triage.outputs.reason == "unwanted" ? "It was a final sale."
              : null
          })
      task:
        command: [sh, -c, 'cp "$REMIT_INPUT" "$REMIT_OUTPUT/decision"']
        outputs: [{name: decision, kind: json}]
        successCriteria:
          - name: once
            statement: No two items of the order have the same id.
            check: size(outputs.decision.items.map(it, it.id).distinct()) == size(outputs.decision.items)
      required: true
      onFailure: Fail

    # Earlier refunds count too, so that a large one cannot be had in small parts.
    - name: add
      with:
        amounts: >-
          (input.order.items.filter(item, item.?refunded.orValue(false))
          + nodes.decide.outputs.decision.items.filter(it, it.refusal == null)).map(item, int(item.amount))
      task:
        command:
          - sh
          - -euc
          - |
            awk -F '[^0-9]+' '{ for (i = 1; i <= NF; i++) total += $i } END { printf "%.0f", total }' \
              "$REMIT_INPUT" > "$REMIT_OUTPUT/total"
        outputs: [{name: total, kind: json, schema: {type: integer}}]
      required: true
      onFailure: Fail
    # The map has the most that may be paid with no person, in each currency's smallest unit.
    - name: approve
      when: >-
        nodes.decide.outputs.decision.items.exists(it, it.refusal == null) && (
          nodes.add.outputs.total > {"USD": 10000, "EUR": 10000, "GBP": 10000}[?input.order.currency].orValue(0)
          || nodes.triage.verdict != "REFUND" || nodes.find.verdict != "FOUND")
      with:
        message: input.message
        order: input.order
        reason: nodes.triage.outputs.reason
        items: nodes.decide.outputs.decision.items
        totalWithEarlierRefunds: nodes.add.outputs.total
      approval: {timeout: 3d}
    - name: refunds
      loop: {over: "nodes.decide.outputs.decision.items.filter(it, it.refusal == null)", parallel: 4}
    - name: pay
      inside: refunds
      with:
        order: input.order.id
        item: iteration.item.id
        amount: iteration.item.amount
        currency: input.order.currency
        reason: nodes.triage.outputs.reason
      effect:
        allowedHosts: [payments.example.com]
        http:
          url: https://payments.example.com/refunds
          credentials: [{header: Authorization, prefix: "Bearer ", secretKeyRef: {name: payments, key: token}}]
      recovery: [{classes: [Environment, Timeout], retry: {max: 2, backoff: 2s}}]
  outputs:
    refunded: >-
      lists.range(size(nodes.refunds.results)).filter(at, nodes.refunds.results[at].pay.phase == "Succeeded")
      .map(at, nodes.decide.outputs.decision.items.filter(it, it.refusal == null)[at].id)
    items: nodes.decide.outputs.decision.items
  verdict: >-
    nodes.triage.verdict == "NOT_A_REFUND" ? "NOT_A_REFUND"
    : size(nodes.decide.outputs.decision.items) == 0 ? "NO_ITEMS"
    : nodes.decide.outputs.decision.items.all(it, it.refusal != null) ? "DECLINED"
    : nodes.refunds.phase != "Succeeded" || !nodes.refunds.results.exists(it, it.pay.phase == "Succeeded") ? "NOT_PAID"
    : size(nodes.refunds.results.filter(it, it.pay.phase == "Succeeded")) < size(nodes.decide.outputs.decision.items)
    ? "PARTLY_REFUNDED" : "REFUNDED"
