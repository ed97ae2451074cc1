apiVersion: remit.dev/v1alpha1
kind: Workflow
metadata:
  name: repo-review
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
      model:
        description: A model that gives advice. Its key is in the Secret model-keys.
        type: string
        default: ""
      endpoint:
        description: The base URL of a compatible API that needs no key, such as http://localhost:8080/v1.
        type: string
        pattern: ^(https?://.+)?$
        default: ""
  envelope:
    maxNodeExecutions: 24
    maxElapsed: 1h
  workspace:
    repositoryFrom: input.repository
    refFrom: input.ref
  nodes:
    # Alone and first, so that it fixes the commit, and a bad repository fails once.
    - name: survey
      agent: {role: repo-surveyor}
      onFailure: Fail

    - name: security
      needs: [survey]
      agent: {role: repo-security-auditor}
      onFailure: Fail
    - name: upkeep
      needs: [survey]
      agent: {role: repo-housekeeper}
      onFailure: Fail
    - name: code
      needs: [survey]
      agent: {role: repo-code-inspector}
      onFailure: Fail
    - name: history
      needs: [survey]
      agent: {role: repo-historian}
      onFailure: Fail

    - name: advice
      needs: [security, upkeep, code, history]
      when: input.model != "" || input.endpoint != ""
      agent: {role: repo-advisor, modelFrom: input.model, endpointFrom: input.endpoint}
      with:
        readme: nodes.survey.outputs.readme
        notes: &notes >-
          nodes.survey.outputs.notes + nodes.security.outputs.notes + nodes.upkeep.outputs.notes
          + nodes.code.outputs.notes + nodes.history.outputs.notes
      timeout: 10m
      onFailure: Continue

    - name: report
      needs: [advice]
      agent: {role: repo-reporter}
      with:
        repository: input.repository
        notes: *notes
        advice: >-
          nodes.advice.phase == "Succeeded"
          ? ([nodes.advice.outputs.summary] + nodes.advice.outputs.steps).map(it, it.replace("\n", " ")).join("\n")
          : ""
        adviceFailure: 'nodes.advice.phase == "Failed" ? nodes.advice.failure.message : ""'
      onFailure: Fail
  outputs:
    report: nodes.report.outputs.report
  verdict: nodes.report.verdict
