#   remit test presets
apiVersion: remit.dev/v1alpha1
kind: WorkflowTest
metadata:
  name: repo-review
spec:
  workflow: repo-review
  cases:
    - name: with no model, the report has the notes of five roles
      results: &examined
        survey: {takes: 1s, outputs: {notes: "fact\tFiles\t12\n", readme: "# App"}}
        security: {takes: 4s, outputs: {notes: ""}}
        upkeep: {takes: 3s, outputs: {notes: "medium\tNo licence\tAdd one\n"}}
        code: {takes: 2s, outputs: {notes: ""}}
        history: {takes: 1s, outputs: {notes: "fact\tAuthors\t3\n"}}
        report:
          verdict: NEEDS_WORK
          outputs: &report {report: "# Review of app\nFiles, Authors, No licence"}
      expect:
        phase: Succeeded
        verdict: NEEDS_WORK
        outputs: *report
        # The four after the survey work side by side.
        elapsed: 5s
        nodes:
          advice: {phase: Skipped, skipReason: ConditionFalse}
          report:
            input:
              notes: "fact\tFiles\t12\nmedium\tNo licence\tAdd one\nfact\tAuthors\t3\n"
              advice: ""
              adviceFailure: ""

    - name: a model's advice reaches the reporter, one step on each line
      input: {model: claude-sonnet-5-5}
      results:
        <<: *examined
        advice:
          outputs: {summary: "A small\napp.", steps: [Add a licence.]}
          tokens: 2000
          costUsd: "0.01"
      expect:
        phase: Succeeded
        usage: {tokens: 2000, costUsd: "0.01"}
        nodes:
          report: {input: {advice: "A small app.\nAdd a licence."}}

    - name: a model that hangs costs its budget and ten minutes, but not the report
      input: {endpoint: "http://localhost:8080/v1"}
      results:
        <<: *examined
        advice: {takes: 1h}
      expect:
        phase: Succeeded
        elapsed: 10m5s
        usage: {costUsd: "0.25"}
        nodes:
          advice: {phase: Failed, failure: {class: Timeout}}
          report: {input: {advice: "", adviceFailure: the attempt did not end within 10m}}

    - name: a report that softens the verdict is refused
      results:
        <<: *examined
        report: {verdict: HEALTHY, outputs: *report}
      expect:
        phase: Failed
        nodes:
          report: {failure: {class: Contract, message: successCriteria.honest}}

    - name: a report that drops a finding is refused
      results:
        <<: *examined
        report: {verdict: NEEDS_WORK, outputs: {report: "# Review of app\nFiles, Authors"}}
      expect:
        phase: Failed
        nodes:
          report: {failure: {class: Contract, message: successCriteria.complete}}

    - name: a repository that is not there fails once
      input: {repository: nowhere}
      results:
        survey: {failure: {class: Retrieval}}
      expect: {phase: Failed, reason: NodeFailed, usage: {nodeExecutions: 1}}

    - name: a misspelt input is refused
      input: {repo: .}
      expect: {refused: repo}
