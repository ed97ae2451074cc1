# Everything to set is on a line that is marked SET. README.md says what each is.
apiVersion: remit.dev/v1alpha1
kind: Workflow
metadata:
  name: change
spec:
  triggers:
    - name: ready
      suspend: true # SET
      event:
        types: [issue.ready-for-agent]
        repository: example/app # SET
      with: {issue: event.data.number, title: event.data.title, body: event.data.body}
      key: string(event.data.number)
      overlap: Skip
      maxPerHour: 5
  workspace:
    mode: Branch
    repository: https://git.example.com/team/app.git # SET
    forge: {type: GitHub} # SET
    credentialsRef: {name: git-read}
  inputSchema:
    type: object
    additionalProperties: false
    required: [issue, title]
    properties:
      issue: {description: The issue's number., type: integer, minimum: 1}
      title: {description: Its title., type: string, minLength: 1, maxLength: 1024}
      body: {description: Its text., type: string, maxLength: 65536, default: ""}
  envelope: {maxCostUsd: "25", maxNodeExecutions: 80, maxElapsed: 7d}
  topUp:
    approvers: &maintainers {groups: [maintainers]} # SET
    timeout: 1d
  deadLetter: {reviewers: *maintainers}
  nodes:
    # The issue's own words reach only roles that cannot write. The others work from the brief.
    - name: scope
      agent: {role: change-scoper}
      with:
        issue: &issue '{"title": input.title, "body": input.body}'
      onFailure: Fail

    - name: plans
      when: nodes.scope.verdict == "UNSURE"
      loop: {over: nodes.scope.outputs.approaches, parallel: 3}
      onFailure: Fail
    - name: plan
      inside: plans
      agent: {role: change-planner}
      with: {brief: &brief nodes.scope.outputs.brief, approach: iteration.item}
    - name: choose
      when: nodes.scope.verdict == "UNSURE"
      agent: {role: change-plan-judge}
      with: {brief: *brief, plans: "nodes.plans.results.map(it, it.plan.outputs.plan)"}
      onFailure: Fail

    - name: build
      required: true
      agent: {role: change-builder}
      with:
        brief: *brief
        plan: >-
          nodes.scope.verdict == "UNSURE"
          ? nodes.plans.results.map(it, it.plan.outputs.plan)[nodes.choose.outputs.choice] : null
      onFailure: Fail
    - name: changed
      branch:
        cases: [{when: nodes.build.verdict == "CHANGED", to: [rounds]}]

    # A round ends with one commit that the tests, both reviews and CI have seen. Nothing writes after the last.
    - name: rounds
      loop: {until: nodes.ci.phase == "Succeeded", maxIterations: 3}
      onFailure: Fail
    - name: mend
      inside: rounds
      when: iteration.index > 0
      agent: {role: change-repairer}
      with:
        node: 'iteration.previous.ci.phase == "Failed" ? "ci" : "review"'
        input: '{"brief": nodes.scope.outputs.brief}'
        outputs: >-
          {"review": iteration.previous.review.outputs.findings,
           "security": iteration.previous.security.outputs.sarif.runs[0].results,
           "ci": iteration.previous.ci.outputs.?report.orValue("")}
    - name: test
      inside: rounds
      required: true
      with: {brief: *brief}
      timeout: 30m
      recovery: [{classes: [Tests], repair: {role: change-repairer, max: 2}}]
      task:
        image: &tools registry.example.com/app-tools:1 # SET
        # Nobody has reviewed this code yet.
        permissions: {egress: {allow: ["localhost:0"]}}
        exitCodes: [{code: 1, class: Tests}]
        outputs: [{name: log, kind: file}]
        command:
          - sh
          - -uc
          - |
            stop() { echo "$1" >&2; exit 2; }
            [ -f .remit/test ] || stop 'the repository has no .remit/test'
            ! git diff --quiet base HEAD || stop 'no file has changed'
            sh .remit/test > "$REMIT_OUTPUT/log" 2>&1 || { tail -n 40 "$REMIT_OUTPUT/log" >&2; exit 1; }
    - name: review
      inside: rounds
      required: true
      agent: {role: change-reviewer}
      with:
        brief: *brief
        earlier: 'iteration.index == 0 ? [] : iteration.previous.review.outputs.findings'
        reply: &reply nodes.mend.outputs.?summary.orValue("")
    - name: security
      inside: rounds
      needs: [test]
      required: true
      agent: {role: change-security-reviewer}
      with:
        issue: *issue
        brief: *brief
        earlier: 'iteration.index == 0 ? [] : iteration.previous.security.outputs.sarif.runs[0].results'
        reply: *reply
    # CI runs what is pushed, often with secrets, so the reviews come first.
    - name: propose
      inside: rounds
      needs: [review, security]
      when: nodes.review.verdict != "BLOCK" && nodes.security.verdict != "BLOCK"
      recovery: &patiently [{classes: [Environment, Retrieval, Permission], retry: {max: 2}, person: true}]
      effect:
        credentialsRef: {name: git-write}
        pullRequest:
          branchFrom: '"change/" + run.name'
          titleFrom: nodes.scope.outputs.brief.title
          bodyFrom: 'nodes.build.outputs.summary + "\n\nCloses #" + string(input.issue)'
    - name: ci
      inside: rounds
      when: nodes.propose.phase == "Succeeded"
      timeout: 2h
      # Only a check that failed is work for the next round.
      onFailure: Continue
      recovery:
        - {classes: [Tests], retry: {max: 0}}
        - {classes: [Environment], retry: {max: 5, backoff: 30s}, person: true}
        - {person: true}
      effect:
        checks:
          names: [ci] # SET

    # Others deploy to the zone too. If one did so during the journeys, these may have seen another version.
    - name: candidate
      loop: {until: nodes.held.outputs.lastSync == nodes.synced.outputs.lastSync, maxIterations: 3}
      onFailure: Fail
      recovery:
        # Argo CD never shows a commit that another overtook. The pin then gives the newer one.
        - {classes: [Timeout], retry: {max: 1}, person: true}
        - {person: true}
    - name: promote
      inside: candidate
      required: true
      effect:
        credentialsRef: {name: gitops-write}
        pin:
          repository: https://git.example.com/team/zones.git # SET
          branch: main
          file: rc/kustomization.yaml # SET
          marker: remit-candidate
          valueFrom: nodes.rounds.last.ci.outputs.commit
    - name: synced
      inside: candidate
      required: true
      timeout: 20m
      wait:
        object:
          <<: &application
            apiVersion: argoproj.io/v1alpha1
            kind: Application
            namespace: argocd # SET
            name: app-rc # SET
            serviceAccountName: remit-watcher
            outputs:
              lastSync: object.?status.?operationState.?startedAt.orValue("")
          until: >-
            object.?status.?sync.?status.orValue("") == "Synced"
            && object.?status.?health.?status.orValue("") == "Healthy"
            && object.?status.?operationState.?phase.orValue("Succeeded") == "Succeeded"
            && nodes.promote.outputs.commit in
              object.?status.?sync.?revisions.orValue([]) + [object.?status.?sync.?revision.orValue("")]
    - name: journeys
      inside: candidate
      required: true
      # So that a retry of the run reuses only journeys that saw this very deployment.
      with: {lastSync: nodes.synced.outputs.lastSync}
      timeout: 30m
      task:
        image: *tools
        exitCodes: [{code: 1, class: Tests}]
        outputs:
          - {name: log, kind: file}
          - {name: screenshots, kind: directory, maxBytes: 104857600}
          - {name: names, kind: text}
        command:
          - sh
          - -uc
          - |
            stop() { echo "$1" >&2; exit 2; }
            [ -f .remit/e2e ] || stop 'the repository has no .remit/e2e'
            export SCREENSHOTS="$REMIT_OUTPUT/screenshots" VERSION="$(git rev-parse HEAD)"
            mkdir "$SCREENSHOTS"
            sh .remit/e2e > "$REMIT_OUTPUT/log" 2>&1 || { tail -n 40 "$REMIT_OUTPUT/log" >&2; exit 1; }
            cd "$SCREENSHOTS" || exit 2
            for name in *.png; do
              [ -e "$name" ] || continue
              [ "$(od -An -N8 -tx1 < "$name" | tr -d ' ')" = 89504e470d0a1a0a ] || stop "$name is not a PNG"
              printf '%s\n' "$name"
            done > "$REMIT_OUTPUT/names"
    - name: held
      inside: candidate
      required: true
      timeout: 1m
      wait:
        object: {<<: *application, until: "true"}

    - name: verify
      required: true
      agent: {role: change-verifier}
      with:
        brief: *brief
        log: nodes.candidate.last.journeys.outputs.log
        screenshots: &screenshots nodes.candidate.last.journeys.outputs.screenshots
        names: nodes.candidate.last.journeys.outputs.names.split("\n").filter(it, it != "")
      onFailure: Fail

    - name: approve
      required: true
      with:
        pullRequest: nodes.rounds.last.propose.outputs.url
        goal: nodes.scope.outputs.brief.goal
        verdicts: >-
          {"review": nodes.rounds.last.review.verdict, "security": nodes.rounds.last.security.verdict,
           "verification": nodes.verify.verdict}
        followUps: >-
          nodes.rounds.last.review.outputs.findings.map(it, it.problem)
          + nodes.rounds.last.security.outputs.sarif.runs[0].results.map(it, it.message.text)
          + nodes.verify.outputs.followUps
        blockedRounds: size(nodes.rounds.results) - 1
        observed: nodes.verify.outputs.observations
        screenshots: *screenshots
      approval: {approvers: *maintainers, timeout: 3d}
    - name: merge
      required: true
      recovery: *patiently
      onFailure: Fail
      effect:
        requires: [approve]
        credentialsRef: {name: git-write}
        # The branch's history has every draft, also one that a review blocked.
        merge: {pullRequestFrom: nodes.rounds.last.propose.outputs.number, squash: true}

    # The issue may be public, so it is told nothing that a review found.
    - name: explain
      needs: [build, merge]
      always: true
      when: nodes.merge.phase != "Succeeded"
      onFailure: Continue
      effect:
        credentialsRef: {name: git-write}
        comment:
          issueFrom: input.issue
          bodyFrom: >-
            (["The run `" + run.name + "` ended without a merge."]
            + nodes.scope.outputs.?questions.orValue([])
            + (nodes.changed.phase == "Succeeded" && nodes.build.verdict == "CHANGED"
               ? [] : [nodes.build.outputs.?summary.orValue("")])).filter(it, it != "").join("\n\n")
  outputs:
    mergeCommit: nodes.merge.outputs.?mergeCommit.orValue(null)
    followUps: >-
      nodes.merge.phase != "Succeeded" ? [] :
      nodes.rounds.last.review.outputs.findings.map(it, it.problem)
      + nodes.rounds.last.security.outputs.sarif.runs[0].results.map(it, it.message.text)
      + nodes.verify.outputs.followUps
  verdict: 'nodes.merge.phase == "Succeeded" ? "MERGED" : nodes.build.verdict'
