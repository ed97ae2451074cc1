{{/* What the operator needs in each namespace that it serves. */}}
{{- define "remit.servingRules" -}}
- apiGroups: [remit.dev]
  resources: [workflows, agentroles, workflowruns, decisions, runnerbindings]
  verbs: [get, list, watch]
- apiGroups: [remit.dev]
  resources: [workflows/status, agentroles/status, workflowruns/status, decisions/status, runnerbindings/status]
  verbs: [patch]
- apiGroups: [remit.dev]
  resources: [workflowruns/status]
  verbs: [update]
# For triggers. The policy remit-runs narrows both.
- apiGroups: [remit.dev]
  resources: [workflowruns]
  verbs: [create, patch]
# The one Secret that a namespace makes for the operator, with its webhooks' secrets and its notifications' addresses.
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [remit-connections]
  verbs: [get]
# Once their retention has ended.
- apiGroups: [remit.dev]
  resources: [workflowruns, decisions]
  verbs: [delete]
# The policy remit-pods narrows create, patch and delete.
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
{{- end }}
{{- $name := include "remit.clusterName" (list . "remit-operator") -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: remit-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "remit.labels" . | nindent 4 }}
  annotations: {{ merge (include "remit.claim" . | fromYaml) .Values.operator.serviceAccountAnnotations | toJson }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "remit.labels" . | nindent 4 }}
rules:
  {{- with .Values.namespaces }}
  # To tell a namespace that is gone, with its Role, from one where the Role is lost.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: {{ toJson . }}
    verbs: [get]
  {{- else }}
  {{- include "remit.servingRules" . | nindent 2 }}
  {{- end }}
  # To learn which pod claims an attempt.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  # To learn whether a user may read a run's logs, send an event, or hand a right to an attempt, a wait or a trigger.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ include "remit.clusterName" (list . "remit") }}]
    verbs: [get, list, watch, patch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - workflows.remit.dev
      - agentroles.remit.dev
      - workflowruns.remit.dev
      - decisions.remit.dev
      - runnerbindings.remit.dev
      - accessrequests.remit.dev
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "remit.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: remit-operator, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: remit-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "remit.labels" . | nindent 4 }}
rules:
  # RBAC cannot limit a create by name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [remit-signing-key]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [remit-tls]
    verbs: [get, list, watch, update]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [remit-authorities]
    verbs: [get, list, watch, patch]
  # For replicas to choose a leader.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: remit-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "remit.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: remit-operator}
subjects:
  - {kind: ServiceAccount, name: remit-operator, namespace: {{ .Release.Namespace | quote }}}
{{- range include "remit.existing" .Values.namespaces | fromJsonArray }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ . | quote }}
  labels: {{- include "remit.labels" $ | nindent 4 }}
rules: {{- include "remit.servingRules" $ | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ . | quote }}
  labels: {{- include "remit.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: remit-operator, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
