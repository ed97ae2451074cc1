# Claude Code makes a change, the tests judge it, and Codex mends what they find. A person then sees one commit, and
# exactly that commit is pushed. Point `repository` at your own, and `test` at your own tests.
apiVersion: remit.dev/v1alpha1
kind: AgentRole
metadata: {name: builder}
spec:
  mission: Make the smallest change that does what the task asks.
  inputs: [{name: task}, {name: feedback, required: false}]
  outputs: [{name: summary, kind: markdown, description: What changed and why.}]
  permissions:
    git: {paths: {deny: [.github]}}
  budget: {maxCostUsd: "3"}
  worker: {type: claude-code, model: claude-sonnet-5-5, apiKeyRef: {name: model-keys}}
---
apiVersion: remit.dev/v1alpha1
kind: AgentRole
metadata: {name: repairer}
spec:
  mission: Make the failing tests pass by mending the code.
  permissions:
    git: {paths: {deny: [.github, tests]}}
  budget: {maxCostUsd: "2"}
  worker: {type: codex, model: gpt-6.2-sol, apiKeyRef: {name: model-keys}}
---
apiVersion: remit.dev/v1alpha1
kind: Workflow
metadata: {name: fix}
spec:
  inputSchema: {required: [task], properties: {task: {type: string}}}
  envelope: {maxCostUsd: "10"}
  workspace: {mode: Branch, repository: .}
  questions: {timeout: 30m}
  nodes:
    - name: build
      agent: {role: builder}
      with: {task: input.task, feedback: revision.comment}
    - name: test
      task: {command: [make, test], exitCodes: [{code: 2, class: Tests}]}
      recovery: [{classes: [Tests], repair: {role: repairer, max: 2}}]
    - name: review
      with: {summary: nodes.build.outputs.summary}
      approval: {revise: {to: build, max: 2}}
    - name: push
      effect:
        requires: [review]
        push: {branchFrom: '"fix/" + run.name'}
  outputs: {branch: nodes.push.outputs.branch}
