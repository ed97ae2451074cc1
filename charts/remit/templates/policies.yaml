{{- $operator := printf "system:serviceaccount:%s:remit-operator" .Release.Namespace -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: remit-status
  labels: {{- include "remit.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [remit.dev]
        apiVersions: ["*"]
        resources: ["*/status"]
        operations: [UPDATE]
  validations:
    - expression: request.userInfo.username == '{{ $operator }}'
      message: only Remit's operator writes status
      reason: Forbidden
---
# The CRD fixes the rest of a run's spec, but its rules cannot see a field that has no type.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: remit-run-input
  labels: {{- include "remit.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [remit.dev]
        apiVersions: ["*"]
        resources: [workflowruns]
        operations: [UPDATE]
  validations:
    - expression: dyn(object.spec).?input == dyn(oldObject.spec).?input
      message: "spec.input cannot be changed: create another run"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: remit-access-request
  labels: {{- include "remit.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [remit.dev]
        apiVersions: ["*"]
        resources: [accessrequests]
        operations: [CREATE]
  validations:
    - expression: request.?dryRun.orValue(false)
      message: an AccessRequest holds a ticket and is never stored, so create it as a dry run
{{- range $policy := list "remit-status" "remit-run-input" "remit-access-request" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $policy }}
  labels: {{- include "remit.labels" $ | nindent 4 }}
spec:
  policyName: {{ $policy }}
  validationActions: [Deny]
{{- end }}
