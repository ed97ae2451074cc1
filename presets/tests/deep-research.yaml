#   remit test presets
apiVersion: remit.dev/v1alpha1
kind: WorkflowTest
metadata:
  name: deep-research
spec:
  workflow: deep-research
  cases:
    - name: checked claims are numbered, compared, written up and audited
      input: &input {question: How long is the bridge?}
      results: &researched
        discover:
          takes: 5m
          outputs:
            claims:
              - {claim: A paper says 900 m., quote: "the <b>900 metre</b> [bridge]", url: &news https://news.example.com/, primary: false}
            gaps: []
            pages:
              - {url: *news, text: "Today the <b>900 metre</b> [bridge] opened."}
              - {url: https://blog.example.com/, text: Nothing of use.}
        plan: {takes: 1m, outputs: {briefs: [{ask: What does the survey say?, sources: The city.}]}}
        study: &studied
          takes: 5m
          outputs:
            claims: [&claim {claim: It is 912 m long., quote: a length of 912 metres, url: &city https://city.example.com/, primary: true}]
            gaps: [No drawings.]
            pages: &pages [{url: *city, text: The bridge has a length of 912 metres.}]
        index: &indexed
          outputs:
            evidence: &evidence
              matrix:
                - {id: C1, claim: A paper says 900 m., quote: "the <b>900 metre</b> [bridge]", url: *news, primary: false}
                - {<<: *claim, id: C2}
              sources: [*news, https://blog.example.com/, *city]
              gaps: [No drawings.]
        compare:
          verdict: MERGE_WITH_FOLLOW_UPS
          outputs: {contradictions: [{claims: [C1, C2], text: The paper rounds., decisive: false}]}
        write:
          outputs: &draft {answer: 912 m., confidence: high, findings: [{text: The city measured it., claims: [C2]}]}
        audit: &verified {verdict: VERIFIED, outputs: {supported: [true], objections: []}}
      expect:
        phase: Succeeded
        verdict: VERIFIED
        # The scout works beside the planner and the specialists.
        elapsed: 6m
        nodes: {index: {input: *evidence}}
        outputs:
          sources: [{url: *news, claims: [C1]}, {url: https://blog.example.com/, claims: []}, {url: *city, claims: [C2]}]
          report: |-
            # How long is the bridge?

            912 m.

            Confidence: high.

            ## Findings

            - The city measured it. (C2)

            ## Contradictions

            - The paper rounds. (C1, C2)

            ## Gaps

            - No drawings.

            ## Evidence

            - **C1** A paper says 900 m.
              > the \<b>900 metre\</b> \[bridge]

              https://news.example.com/
            - **C2** It is 912 m long.
              > a length of 912 metres

              https://city.example.com/

            ## Sources read

            - https://news.example.com/
            - https://blog.example.com/
            - https://city.example.com/

    - name: an invented quotation, or one from a page that was not read, fails its researcher and is no evidence
      input: *input
      results:
        discover: {outputs: {claims: [{<<: *claim, quote: a length of 999 metres}], gaps: [], pages: *pages}}
        plan: {outputs: {briefs: [{ask: Survey?, sources: The city.}, {ask: Tolls?, sources: The city.}]}}
        specialists[0].study: {outputs: {claims: [*claim], gaps: [], pages: []}}
        specialists[1].study: {outputs: {claims: [{<<: *claim, url: *news}], gaps: [], pages: *pages}}
        index:
          outputs:
            evidence: &nothing
              matrix: []
              sources: []
              gaps:
                - The broad search failed.
                - "Not researched, since the specialist failed: Survey?"
                - "Not researched, since the specialist failed: Tolls?"
      expect:
        phase: Failed
        nodes:
          discover: &unquoted {failure: {class: Contract, message: successCriteria.quoted}}
          study: *unquoted
          index: {input: *nothing, failure: {message: successCriteria.found}}

    - name: a few words, or words that the researcher put into the page's URL, are no quotation
      input: *input
      results:
        <<: *researched
        discover: {outputs: {claims: [{<<: *claim, quote: 912 metres}], gaps: [], pages: *pages}}
        study:
          outputs:
            claims: [{<<: *claim, url: &echo "https://city.example.com/?q=A+length%20of+912+metres"}]
            gaps: []
            pages: [{url: *echo, text: Nothing matches a length of 912 metres}]
      expect:
        nodes:
          discover: {failure: {class: Contract, message: quote}}
          study: {failure: {message: successCriteria.unprompted}}

    - name: a person who takes over cannot say that a page was read
      input: *input
      results: {<<: *researched, study: {takes: 1h}}
      decisions:
        - {node: study, action: Answer, value: {claims: [*claim], gaps: [], pages: *pages}, refused: outputs.pages}
        - {node: study, action: Answer, value: {claims: [*claim], gaps: []}, refused: successCriteria.quoted}
        - {node: study, action: Answer, value: {claims: [], gaps: [The site is down.]}}
      expect: {phase: Succeeded, nodes: {study: {outputs: {pages: []}}}}

    - name: a draft that the audit blocks is written again, with the objections
      input: *input
      results:
        <<: *researched
        audit:
          - &blocked {verdict: BLOCK, outputs: {supported: [false], objections: &objections [{text: C2 is of the deck., blocking: true}]}}
          - *verified
      expect: {verdict: VERIFIED, nodes: {"drafts[1].write": {input: {objections: *objections}}}}

    - name: a report that is blocked twice is not handed over
      input: *input
      results: {<<: *researched, audit: *blocked}
      expect: {phase: Failed, nodes: {drafts: {failure: {class: Logic}}}}

    - name: an auditor cannot pass a finding that it holds to be unsupported
      input: *input
      results: {<<: *researched, audit: {verdict: VERIFIED, outputs: {supported: [false], objections: []}}}
      expect: {phase: Failed, nodes: {audit: {failure: {message: successCriteria.explained}}}}

    - name: the writer cannot cite what is not in the matrix, quote by itself, or be sure despite a decisive conflict
      input: *input
      results:
        discover: *studied
        plan: {outputs: {briefs: [{ask: Survey?, sources: The city.}]}}
        study: *studied
        index: *indexed
        compare: {verdict: BLOCK, outputs: {contradictions: [{claims: [C1, C2], text: They differ., decisive: true}]}}
        write: {outputs: {<<: *draft, findings: [{text: The mayor said "a mile"., claims: [C9]}]}}
      expect:
        phase: Failed
        nodes:
          write:
            failure:
              message: >-
                successCriteria.cited: not met: Each id is in the matrix.; successCriteria.unquoted: not met: Your text
                has no double quotation marks. The report prints the checked quotations by itself.;
                successCriteria.modest

    - name: the audit cannot be skipped
      input: *input
      skip: [audit]
      expect: {refused: required}
