apiVersion: remit.dev/v1alpha1
kind: Workflow
metadata:
  name: drafting
spec:
  inputSchema:
    type: object
    required: [goal, context]
    properties:
      goal:
        description: What a person wants done. It is empty if they only want the catalog tailored to a repository.
        type: string
        maxLength: 8000
      context:
        description: What Remit tells the supervisor of the language, the catalog and the project.
        type: object
      repository:
        description: What was read of a repository.
        type: object
        default: {paths: [], files: {}}
      round: {type: integer, minimum: 1, default: 1}
      previous:
        description: The answer of the round before.
        type: object
        default: {}
      problems:
        description: What was wrong with that answer.
        type: array
        items: {type: string}
        default: []
  envelope:
    maxCostUsd: "2"
    maxAgentAssignments: 3
    maxElapsed: 30m
  nodes:
    - name: supervise
      agent: {role: drafting-supervisor}
      with:
        goal: input.goal
        context: input.context
        repository: input.repository
        previous: input.previous
        problems: input.problems
      onFailure: Fail
  outputs:
    scope: nodes.supervise.outputs.scope
    preset: nodes.supervise.outputs.preset
    manifests: nodes.supervise.outputs.manifests
    opinions: nodes.supervise.outputs.opinions
  verdict: nodes.supervise.verdict
