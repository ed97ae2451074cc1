apiVersion: remit.dev/v1alpha1
kind: Workflow
metadata:
  name: deep-research
spec:
  inputSchema:
    type: object
    additionalProperties: false
    required: [question]
    properties:
      question:
        description: What you want to know.
        type: string
        pattern: \S
        maxLength: 2000
      context:
        description: Who asks, what they will decide with the answer, and any sources to start from.
        type: string
        maxLength: 20000
        default: ""
  envelope:
    maxCostUsd: "20"
    maxNodeExecutions: 40
    maxElapsed: 1d
  nodes:
    # It does not see the plan, so that it can find what the plan overlooks.
    - name: discover
      agent: {role: research-scout}
      with: {question: input.question, context: input.context}
      onFailure: Continue

    - name: plan
      independent: true
      agent: {role: research-planner}
      with: {question: input.question, context: input.context}
      onFailure: Fail
    - name: specialists
      loop: {over: nodes.plan.outputs.briefs, parallel: 4}
      onFailure: Continue
    - name: study
      inside: specialists
      agent: {role: research-specialist}
      with: {question: input.question, brief: iteration.item}

    - name: gathered
      needs: [discover, specialists]
      join: {mode: All}

    # Expressions make the index and the matrix, and the task only stores them, so no model can add to either.
    - name: index
      with:
        matrix: >-
          [([nodes.discover] + nodes.specialists.results.map(each, each.study))
            .filter(work, work.phase == "Succeeded").map(work, work.outputs.claims).flatten()]
          .map(claims, lists.range(size(claims)).map(at, {
            "id": "C" + string(at + 1),
            "claim": claims[at].claim,
            "quote": claims[at].quote,
            "url": claims[at].url,
            "primary": claims[at].primary
          }))[0]
        sources: >-
          ([nodes.discover] + nodes.specialists.results.map(each, each.study))
          .filter(work, work.phase == "Succeeded").map(work, work.outputs.pages.map(page, page.url))
          .flatten().distinct()
        gaps: >-
          (nodes.discover.phase == "Succeeded" ? nodes.discover.outputs.gaps : ["The broad search failed."])
          + lists.range(size(nodes.specialists.results)).map(at,
            nodes.specialists.results[at].study.phase == "Succeeded"
            ? nodes.specialists.results[at].study.outputs.gaps
            : ["Not researched, since the specialist failed: " + nodes.plan.outputs.briefs[at].ask]).flatten()
      task:
        command: [sh, -c, 'cp "$REMIT_INPUT" "$REMIT_OUTPUT/evidence"']
        outputs: [{name: evidence, kind: json}]
        successCriteria:
          - name: found
            statement: The researchers found a claim that a source bears out.
            check: size(outputs.evidence.matrix) > 0
      required: true
      onFailure: Fail

    - name: compare
      agent: {role: research-contradiction-reviewer}
      with: {question: input.question, matrix: nodes.index.outputs.evidence.matrix}
      required: true
      onFailure: Fail

    - name: drafts
      loop: {until: nodes.audit.verdict != "BLOCK", maxIterations: 2}
      onFailure: Fail
    - name: write
      inside: drafts
      agent: {role: research-writer}
      with:
        question: input.question
        context: input.context
        matrix: nodes.index.outputs.evidence.matrix
        gaps: nodes.index.outputs.evidence.gaps
        contradictions: nodes.compare.outputs.contradictions
        objections: 'iteration.previous == null ? [] : iteration.previous.audit.outputs.objections'
    - name: audit
      inside: drafts
      agent: {role: research-auditor}
      with:
        question: input.question
        answer: nodes.write.outputs.answer
        confidence: nodes.write.outputs.confidence
        findings: nodes.write.outputs.findings
        matrix: nodes.index.outputs.evidence.matrix
      required: true
  outputs:
    # The escapes at the end keep the words of a page or a model from becoming a link, an image or HTML.
    report: >-
      (["# " + input.question.replace("\n", " "), "", nodes.drafts.last.write.outputs.answer, "",
        "Confidence: " + nodes.drafts.last.write.outputs.confidence + "."]
      + [
        ["Findings", nodes.drafts.last.write.outputs.findings.map(it, it.text + " (" + it.claims.join(", ") + ")")],
        ["Contradictions", nodes.compare.outputs.contradictions.map(it, it.text + " (" + it.claims.join(", ") + ")")],
        ["The auditor's reservations", nodes.drafts.last.audit.outputs.objections.map(it, it.text)],
        ["Gaps", nodes.index.outputs.evidence.gaps],
        ["Evidence", nodes.index.outputs.evidence.matrix.map(row,
          "**" + row.id + "** " + row.claim + "\n  > " + row.quote + "\n\n  " + row.url)],
        ["Sources read", nodes.index.outputs.evidence.sources]
      ].filter(part, size(part[1]) > 0).map(part, "\n## " + part[0] + "\n\n- " + part[1].join("\n- ")))
      .join("\n").replace("\\", "\\\\").replace("[", "\\[").replace("<", "\\<")
    sources: >-
      nodes.index.outputs.evidence.sources.map(url, {
        "url": url,
        "claims": nodes.index.outputs.evidence.matrix.filter(row, row.url == url).map(row, row.id)
      })
    matrix: nodes.index.outputs.evidence.matrix
  verdict: nodes.drafts.last.audit.verdict
