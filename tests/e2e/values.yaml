# The test cluster's release.
image: {repository: localhost/remit-operator, tag: dev}
runnerImage: {repository: localhost/remit-runner, tag: dev}
agentImages:
  claude-code: localhost/remit-claude-code:dev
  codex: localhost/remit-codex:dev
clusterAccess:
  rules:
    - {resources: [configmaps], verbs: ["*"]}
    - {resources: [pods/log], verbs: [get]}
    - {apiGroups: [remit.dev], resources: [decisions], verbs: [create]}
prices:
  scripted: {input: "1", output: "100"}
gateway:
  service: {type: NodePort, nodePort: 30443}
sessions: {gemini: 1}
tenants:
  namespaces:
    single-*: {maxSessions: 1}
    thrifty-*: {maxDailyCostUsd: "1"}
notifications:
  link: https://runs.example/{namespace}/{name}
  # Where the tests' own servers are, on the sealed node and under Docker.
  allowedNetworks: [10.77.0.1/32, 172.16.0.0/12, 192.168.0.0/16]
