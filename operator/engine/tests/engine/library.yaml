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
  coder:
    worker: {type: codex, model: gpt-5}
  mender:
    permissions: {git: {scope: Write}}
    worker: {type: command, command: [mend]}
  slow:
    outputs: [{name: count, kind: json, schema: {type: integer}}]
    verdicts: [{name: DONE}]
    escalation: {after: 20m, approvers: {groups: [leads]}, timeout: 1d}
    worker: {type: command, command: [toil]}
  operator:
    permissions: {cluster: [{resources: [pods], verbs: [list]}]}
    worker: {type: codex, model: gpt-5}
  scholar:
    skills: [citing]
    permissions: {tools: {allow: [read], deny: [shell, index/purge]}}
    requires: {capabilities: [Browser]}
    worker: {type: codex, model: gpt-5}
  citing:
    instructions: Quote your sources.
    permissions: {tools: {allow: [fetch, shell, index/*]}, egress: {allow: [papers.example]}}
    requires: {capabilities: [Search]}
    mcpServers:
      - name: index
        url: https://index.example/mcp
        credentials: [{header: Authorization, secretKeyRef: {name: index, key: token}}]
        provides: [{capability: Search, tools: [find]}]
  copyist:
    skills: [penning]
    permissions: {tools: {allow: [read]}}
    worker: {type: codex, model: gpt-5}
  clerk:
    skills: [penning, filing]
    mcpServers: [{name: files, command: [files]}]
    worker: {type: codex, model: gpt-5}
  penning:
    permissions: {tools: {allow: [edit]}}
    mcpServers: [{name: press, command: [press]}]
  filing:
    permissions: {tools: {allow: [files/list]}}
  reckless:
    skills: [citing]
    permissions: {cluster: [{resources: [pods], verbs: [list]}]}
    worker: {type: codex, model: gpt-5}
  rested:
    skills: [dormant]
    permissions: {tools: {deny: [index/purge]}}
    worker: {type: codex, model: gpt-5}
  dormant:
    enabled: false
    instructions: Quote your sources.
    mcpServers: [{name: index, command: [serve]}]
  misled:
    skills: [helper, citign]
    worker: {type: codex, model: gpt-5}
workflows:
  double:
    inputSchema: {required: [value], properties: {value: {type: integer}, by: {default: 2}}}
    nodes:
      - {name: work, task: {command: [work]}, onFailure: Fail}
      - {name: tidy, task: {command: [tidy]}, always: true}
    outputs: {result: input.value * input.by}
    verdict: "'DOUBLED'"
  checks:
    workspace: {repository: /repo}
    nodes: [{name: test, task: {command: [test]}}]
  gated:
    nodes: [{name: gate, approval: {}}]
  circular:
    nodes: [{name: again, subworkflow: {workflow: main}}]
