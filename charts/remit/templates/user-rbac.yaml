{{- define "remit.viewerRules" -}}
- apiGroups: [remit.dev]
  resources: [workflows, agentroles, workflowruns, decisions, runnerbindings]
  verbs: [get, list, watch]
- apiGroups: [remit.dev]
  resources: [workflowruns/log, agentroles/memory]
  verbs: [get]
- apiGroups: [remit.dev]
  resources: [accessrequests]
  verbs: [create]
{{- end -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "remit.clusterName" (list . "remit-viewer") }}
  labels:
    {{- include "remit.labels" . | nindent 4 }}
    {{- if .Values.rbac.aggregate }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
rules:
  {{- include "remit.viewerRules" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "remit.clusterName" (list . "remit-editor") }}
  labels:
    {{- include "remit.labels" . | nindent 4 }}
    {{- if .Values.rbac.aggregate }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    {{- end }}
rules:
  {{- include "remit.viewerRules" . | nindent 2 }}
  - apiGroups: [remit.dev]
    resources: [workflows, agentroles, workflowruns, runnerbindings]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [remit.dev]
    resources: [workflows/events]
    verbs: [create]
  - apiGroups: [remit.dev]
    resources: [agentroles/memory]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "remit.clusterName" (list . "remit-approver") }}
  labels: {{- include "remit.labels" . | nindent 4 }}
rules:
  {{- include "remit.viewerRules" . | nindent 2 }}
  - apiGroups: [remit.dev]
    resources: [decisions]
    verbs: [create]
---
# The way to the gateway, for the CLI. Without a ticket it leads to nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: remit-gateway
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "remit.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["https:remit:gateway"]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: remit-gateway
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "remit.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: remit-gateway}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
