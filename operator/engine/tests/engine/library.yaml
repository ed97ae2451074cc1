roles:
  helper:
    worker: {type: command, command: [help]}
  judge:
    verdicts: [{name: LEFT}, {name: RIGHT}, {name: LOST, fails: true}]
    worker: {type: command, command: [judge]}
  reader:
    inputs: [{name: text}]
    outputs: [{name: gist, kind: text}]
    worker: {type: command, command: [read]}
  writer:
    mission: Write.
    worker: {type: model, model: claude-haiku-4-5, apiKeyRef: {name: keys}}
  costly:
    budget: {maxCostUsd: "0.40"}
    worker: {type: model, model: gpt-5}
  retired:
    enabled: false
    worker: {type: command, command: [rest]}
  idle: {}
workflows:
  double:
    inputSchema: {required: [value], properties: {value: {type: integer}, by: {default: 2}}}
    nodes:
      - {name: work, task: {command: [work]}, onFailure: Fail}
      - {name: tidy, task: {command: [tidy]}, always: true}
    outputs: {result: input.value * input.by}
    verdict: "'DOUBLED'"
  gated:
    nodes: [{name: gate, approval: {}}]
  circular:
    nodes: [{name: again, subworkflow: {workflow: main}}]
