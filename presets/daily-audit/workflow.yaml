apiVersion: remit.dev/v1alpha1
kind: Workflow
metadata:
  name: daily-audit
spec:
  inputSchema:
    type: object
    additionalProperties: false
    properties:
      repository:
        description: An https, http or git URL or, with no cluster, a path.
        type: string
        minLength: 1
        default: .
      ref:
        description: A branch, a tag or a full commit id.
        type: string
        minLength: 1
        default: HEAD
      hours:
        description: How far back the changes go. Keep it above the longest gap in the schedule.
        type: integer
        minimum: 1
        maximum: 8760
        default: 25
  triggers:
    - name: daily
      schedule: {cron: "0 6 * * *", timeZone: UTC, missed: RunLatest}
      with: {repository: "'https://git.example.com/team/app.git'"}
      suspend: true
  envelope:
    maxCostUsd: "8"
    maxNodeExecutions: 16
    maxElapsed: 6h
  workspace:
    repositoryFrom: input.repository
    refFrom: input.ref
  nodes:
    # Alone and first, so that it fixes the commit, and a bad repository fails once.
    - name: recent
      with: {hours: int(input.hours)}
      task:
        command:
          - sh
          - -euc
          - |
            hours=$(tr -cd 0-9 < "$REMIT_INPUT")
            commit=$(git rev-parse --verify --short HEAD)
            printf %s "$commit" > "$REMIT_OUTPUT/commit"
            # A commit with no parent here would seem to add every file.
            git -c log.showRoot=false log --since="$hours hours ago" --first-parent --stat --patch --no-ext-diff \
              --no-textconv --format='%n%h %s' > "$REMIT_SCRATCH/log"
            head -c 1000000 "$REMIT_SCRATCH/log" | tr -d '\000' > "$REMIT_OUTPUT/changes"
        env:
          - {name: GIT_CONFIG_GLOBAL, value: /dev/null}
          - {name: GIT_CONFIG_NOSYSTEM, value: "1"}
        outputs: [{name: commit, kind: text}, {name: changes, kind: file}]
      onFailure: Fail

    - name: security
      needs: [recent]
      agent: {role: audit-security}
      with: {changes: nodes.recent.outputs.changes}
      onFailure: Continue
    - name: tests
      needs: [recent]
      agent: {role: audit-tests}
      with: {changes: nodes.recent.outputs.changes}
      onFailure: Continue
    - name: docs
      needs: [recent]
      agent: {role: audit-docs}
      with: {changes: nodes.recent.outputs.changes}
      onFailure: Continue

    - name: checked
      needs: [security, tests, docs]
      join: {mode: Any}
      onFailure: Fail
  outputs:
    # The escapes at the end keep a model's words from becoming a link, an image or HTML.
    report: >-
      ("# Audit of " + nodes.recent.outputs.commit + "\n"
      + [["Security", nodes.security], ["Tests", nodes.tests], ["Documentation", nodes.docs]].map(check,
        "\n## " + check[0] + ": " + (check[1].phase != "Succeeded"
          ? "not checked\n\n" + (check[1].phase == "Failed" ? check[1].failure.message : "It was skipped.") + "\n"
          : check[1].verdict + "\n\n" + check[1].outputs.summary + "\n" + ["high", "medium", "low"].map(severity,
            check[1].outputs.findings.filter(it, it.severity == severity).map(it,
              "\n- **" + severity + "** " + it.path + ":" + string(it.line) + ": " + it.problem + " " + it.fix + "\n"
            ).join()).join())).join())
      .replace("\\", "\\\\").replace("[", "\\[").replace("<", "\\<")
  # A check that was not done is never a clean bill of health.
  verdict: >-
    [nodes.security, nodes.tests, nodes.docs].exists(it, it.phase == "Succeeded" && it.verdict == "BLOCK") ? "BLOCK"
    : [nodes.security, nodes.tests, nodes.docs].all(it, it.phase == "Succeeded" && it.verdict == "VERIFIED")
    ? "VERIFIED" : "MERGE_WITH_FOLLOW_UPS"
