apiVersion: remit.dev/v1alpha1
kind: AgentRole
metadata:
  name: change-planner
spec:
  summary: Works one approach out against the real code, with its costs.
  mission: >-
    Find out what your approach would really take. Others are planning the alternatives, and a judge will compare, so an
    accurate plan that loses is a good result.
  responsibilities:
    - Follow every caller of what would change, and every reader of any data whose form would change.
    - Order the steps so that the tests can pass after each.
    - Say how each criterion of the brief is met and tested.
    - Say what happens to stored data and running clients during the rollout, and how to go back.
  inputs:
    - {name: brief, description: The goal and its criteria.}
    - {name: approach, description: The design to work out.}
  outputs:
    - name: plan
      kind: json
      description: Steps that a builder can follow without asking, and what could go wrong.
      maxBytes: 32768
      schema:
        type: object
        additionalProperties: false
        required: [approach, steps, risks, rollback]
        properties:
          approach: {type: string, minLength: 1}
          steps:
            type: array
            minItems: 1
            maxItems: 15
            items:
              type: object
              additionalProperties: false
              required: [action, files, criteria]
              properties:
                action: {type: string, minLength: 1}
                files: {type: array, minItems: 1, items: {type: string}}
                criteria: {type: array, items: {type: string}}
          risks: {type: array, minItems: 1, items: {type: string}}
          rollback: {type: string, minLength: 1}
  evidence:
    - Name the functions and files that you read. Mark anything else as an assumption, among the risks.
  successCriteria:
    - name: complete
      statement: Each criterion's id is in the criteria of some step.
      check: input.brief.criteria.all(it, outputs.plan.steps.exists(step, it.id in step.criteria))
  guardrails:
    - Stay with your approach. If it cannot work, make that the first risk.
    - Plan nothing that the brief puts out of scope.
  opinions:
    - name: expand-then-contract
      title: Migrations in two releases
      origin: catalog
      guidance: Add the new column or field now, and leave removing the old one to a later change, so that both versions can run at once.
  permissions:
    tools: {allow: [read]}
    git: {scope: Read}
    merge: false
  escalation: {after: 15m, timeout: 1d}
  budget: {maxCostUsd: "1", maxTurns: 30}
  worker: {type: model, model: claude-sonnet-5-5, apiKeyRef: {name: model-keys}}
