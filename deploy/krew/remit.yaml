# .ci/package fills in the version, the repository and each platform.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: remit
spec:
  version: VERSION
  homepage: REPOSITORY
  shortDescription: Run and review teams of AI agents
  description: |
    Submits Remit's workflows, follows their runs, shows their logs and outputs,
    and decides at their gates. It also runs a workflow with no cluster.
  platforms:
