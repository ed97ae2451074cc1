#   remit test presets
apiVersion: remit.dev/v1alpha1
kind: WorkflowTest
metadata:
  name: daily-audit
spec:
  workflow: daily-audit
  cases:
    - name: three checks work side by side, and the report has the worst findings first
      results: &checked
        recent: &recent {outputs: {commit: abc1234, changes: ""}}
        security:
          takes: 3m
          verdict: BLOCK
          outputs: &found
            summary: Read the new route.
            findings:
              - {severity: low, path: log.py, line: 3, problem: It logs <script>., fix: Escape it.}
              - {severity: high, path: app.py, line: 7, problem: The id reaches SQL., fix: Bind it.}
        tests: &clean {takes: 3m, verdict: VERIFIED, outputs: {summary: Nothing changed., findings: []}}
        docs: *clean
      expect:
        verdict: BLOCK
        elapsed: 3m
        outputs:
          report: |
            # Audit of abc1234

            ## Security: BLOCK

            Read the new route.

            - **high** app.py:7: The id reaches SQL. Bind it.

            - **low** log.py:3: It logs \<script>. Escape it.

            ## Tests: VERIFIED

            Nothing changed.

            ## Documentation: VERIFIED

            Nothing changed.

    - name: a clean day is verified
      results: {<<: *checked, security: *clean}
      expect: {verdict: VERIFIED}

    - name: a day on which a check was left out is not
      skip: [docs]
      results: {recent: *recent, security: *clean, tests: *clean}
      expect: {verdict: MERGE_WITH_FOLLOW_UPS, nodes: {docs: {phase: Skipped}}}

    - name: a check that hangs does not hold up the report for long, and does not count as clean
      results: {<<: *checked, security: {takes: 9h}}
      runFor: 6h
      expect: {verdict: MERGE_WITH_FOLLOW_UPS, elapsed: 1h30m, nodes: {security: {failure: {class: Timeout}}}}

    - name: a check that softens its verdict is refused
      results: {<<: *checked, security: {verdict: VERIFIED, outputs: *found}}
      expect: {verdict: MERGE_WITH_FOLLOW_UPS, nodes: {security: {failure: {message: successCriteria.honest}}}}

    - name: with no check there is no report
      results: {recent: *recent, security: &keyless {failure: {class: Permission}}, tests: *keyless, docs: *keyless}
      expect: {phase: Failed, nodes: {checked: {phase: Failed}}}

    - name: a repository that is not there fails once
      results: {recent: {failure: {class: Retrieval}}}
      expect: {phase: Failed, usage: {nodeExecutions: 1}}
