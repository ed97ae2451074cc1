apiVersion: remit.dev/v1alpha1
kind: Workflow
metadata:
  name: support-triage
spec:
  inputSchema:
    type: object
    additionalProperties: false
    required: [tickets]
    properties:
      tickets:
        description: The batch. Each id must be different.
        type: array
        maxItems: 25
        items:
          type: object
          additionalProperties: false
          required: [id, message]
          properties:
            id: {type: string, minLength: 1, maxLength: 100}
            message: {description: What the customer wrote., type: string, minLength: 1, maxLength: 10000}
            account: {description: "What you know of the customer, such as their plan.", type: string, maxLength: 2000}
      articles:
        description: Help articles and known issues. A reply may state only what these do.
        type: array
        maxItems: 20
        default: []
        items:
          type: object
          additionalProperties: false
          required: [id, text]
          properties:
            id: {type: string, minLength: 1, maxLength: 200}
            text: {type: string, minLength: 1, maxLength: 4000}
      send:
        description: Whether to ask a person, and then send the replies. Set the node `reply`'s URL and host first.
        type: boolean
        default: false
  envelope:
    maxCostUsd: "15"
    maxNodeExecutions: 300
    maxElapsed: 3d
  nodes:
    - name: tickets
      loop: {over: input.tickets, parallel: 5}
      # A ticket that fails goes to a person, and holds up no other.
      onFailure: Continue
    - name: classify
      inside: tickets
      agent: {role: support-classifier}
      with: {ticket: iteration.item}
    - name: investigate
      inside: tickets
      independent: true
      agent: {role: support-investigator}
      with: {ticket: iteration.item, articles: input.articles, feedback: revision.comment}
    - name: review
      inside: tickets
      needs: [classify, investigate]
      when: >-
        nodes.classify.phase == "Succeeded" && nodes.investigate.phase == "Succeeded"
        && nodes.investigate.verdict != "NEEDS_PERSON"
        && (nodes.classify.verdict == "UNSURE" || nodes.investigate.verdict == "UNSURE"
          || nodes.classify.outputs.priority == "urgent")
      agent: {role: support-reviewer}
      with:
        ticket: iteration.item
        articles: input.articles
        classification: nodes.classify.outputs
        investigation: nodes.investigate.outputs

    # Expressions make the packet. The task stores it, and its contract validates it.
    - name: pack
      with:
        cases: >-
          lists.range(size(input.tickets)).map(at, [nodes.tickets.results[at]].map(it, {
            "id": input.tickets[at].id,
            "category": it.classify.phase == "Succeeded" ? it.classify.outputs.category : "other",
            "priority": it.classify.phase == "Succeeded" ? it.classify.outputs.priority : "high",
            "reviewed": it.review.phase == "Succeeded",
            "notes": [it.classify, it.investigate, it.review].filter(work, work.phase != "Skipped").map(work,
              work.phase == "Succeeded" ? work.outputs.note : "A step failed: " + work.failure.message),
            "reply": it.classify.phase == "Succeeded" && it.investigate.phase == "Succeeded" && (
              it.review.phase == "Succeeded" ? it.review.verdict != "BLOCK"
              : it.classify.verdict == "SURE" && it.investigate.verdict == "ANSWERED"
                && it.classify.outputs.priority != "urgent")
              ? it.investigate.outputs.reply : null
          })[0])
      task:
        command: [sh, -c, 'cp "$REMIT_INPUT" "$REMIT_OUTPUT/packet"']
        outputs:
          - name: packet
            kind: json
            schema:
              type: object
              required: [cases]
              properties:
                cases:
                  type: array
                  items:
                    type: object
                    required: [id, category, priority, reviewed, notes, reply]
                    properties:
                      notes: {type: array, minItems: 1}
                      reply: {type: [string, "null"], pattern: \S}
        successCriteria:
          - name: once
            statement: No two tickets have the same id.
            check: size(outputs.packet.cases.map(it, it.id).distinct()) == size(outputs.packet.cases)
      required: true
      onFailure: Fail

    - name: sending
      branch:
        cases:
          - when: input.send && nodes.pack.outputs.packet.cases.exists(it, it.reply != null)
            to: [approve]
    - name: approve
      with:
        tickets: input.tickets
        replies: nodes.pack.outputs.packet.cases.filter(it, it.reply != null)
        # A gate shows only 4 KiB.
        toReadAllReplies: '"remit artifacts " + run.name + " pack packet"'
      approval:
        timeout: 1d
        revise: {to: tickets, max: 1}
    - name: replies
      loop: {over: "nodes.pack.outputs.packet.cases.filter(it, it.reply != null)", parallel: 5}
    - name: reply
      inside: replies
      with: {ticket: iteration.item.id, text: iteration.item.reply}
      effect:
        requires: [approve]
        allowedHosts: [helpdesk.example.com]
        http:
          url: https://helpdesk.example.com/replies
          credentials: [{header: Authorization, prefix: "Bearer ", secretKeyRef: {name: helpdesk, key: token}}]
  outputs:
    cases: nodes.pack.outputs.packet.cases
    sent: >-
      nodes.replies.phase != "Succeeded" ? [] : lists.range(size(nodes.replies.results))
      .filter(at, nodes.replies.results[at].reply.phase == "Succeeded")
      .map(at, nodes.pack.outputs.packet.cases.filter(it, it.reply != null)[at].id)
    forPeople: nodes.pack.outputs.packet.cases.filter(it, it.reply == null).map(it, it.id)
