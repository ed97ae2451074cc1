{{- $operator := printf "system:serviceaccount:%s:remit-operator" .Release.Namespace -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "remit.clusterName" (list . "remit-status") }}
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
      message: only Remit's operator writes status, which here is the one in {{ .Release.Namespace }}
      reason: Forbidden
---
# The CRD fixes the rest of a run's spec, but its rules cannot see a field that has no type.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "remit.clusterName" (list . "remit-run-input") }}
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
  name: {{ include "remit.clusterName" (list . "remit-access-request") }}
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
---
# RBAC cannot limit the operator to its own pods.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "remit.clusterName" (list . "remit-pods") }}
  labels: {{- include "remit.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: by-the-operator
      expression: request.userInfo.username == '{{ $operator }}'
  validations:
    - expression: >-
        ["remit.dev/attempt", "remit.dev/pool"]
          .exists(label, label in (oldObject != null ? oldObject : object).metadata.?labels.orValue({}))
      message: Remit's operator may create and delete only the pods of attempts and pools
      reason: Forbidden
    - expression: >-
        request.operation != "UPDATE" || (
          oldObject.metadata.?annotations[?"remit.dev/key"].orValue("none") == "" &&
          object.spec == oldObject.spec && object.metadata.labels == oldObject.metadata.labels
        )
      message: Remit's operator may change a pod only to bind a pool's to its first key
      reason: Forbidden
    {{- if not .Values.namespaces }}
    - expression: object == null || !request.namespace.startsWith('kube-')
      message: attempts may not run in this namespace, unless Remit's chart lists it in namespaces
      reason: Forbidden
    {{- end }}
    - expression: >-
        object == null || (
          !object.spec.?hostNetwork.orValue(false) && !object.spec.?hostPID.orValue(false) &&
          !object.spec.?automountServiceAccountToken.orValue(true) &&
          object.spec.?volumes.orValue([]).all(it, !has(it.hostPath)) &&
          (object.spec.containers + object.spec.?initContainers.orValue([]))
            .all(it, !it.?securityContext.?privileged.orValue(false))
        )
      message: the pod of an attempt has no privilege, nothing of its node's, and no service account's token
      reason: Forbidden
---
# Nor can it limit the operator to what a trigger does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "remit.clusterName" (list . "remit-runs") }}
  labels: {{- include "remit.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [remit.dev]
        apiVersions: ["*"]
        resources: [workflowruns]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: by-the-operator
      expression: request.userInfo.username == '{{ $operator }}'
  validations:
    - expression: >-
        request.operation != "CREATE" ||
        (has(object.spec.cause) && !has(object.spec.overrides) && !has(object.spec.skip))
      message: Remit's operator may create only a trigger's run, with no overrides and nothing skipped
      reason: Forbidden
    - expression: request.operation != "UPDATE" || (has(object.spec.cause) && object.spec.?cancel.orValue(false))
      message: Remit's operator may change a run only to cancel one that a trigger started
      reason: Forbidden
{{- range $policy := list "remit-pods" "remit-runs" "remit-status" "remit-run-input" "remit-access-request" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "remit.clusterName" (list $ $policy) }}
  labels: {{- include "remit.labels" $ | nindent 4 }}
spec:
  policyName: {{ include "remit.clusterName" (list $ $policy) }}
  validationActions: [Deny]
  matchResources:
    namespaceSelector: {{ include "remit.namespaceSelector" $ }}
{{- end }}
