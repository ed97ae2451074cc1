{{- $name := include "remit.clusterName" (list . "remit-catalog") }}
{{- define "remit.catalogRules" -}}
# It can change and delete none. The policy below narrows create.
- apiGroups: [remit.dev]
  resources: [workflows, agentroles]
  verbs: [create]
# The list of what it has copied. A server-side apply names its object, so this limits create too.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [remit-catalog]
  verbs: [get, create, patch]
# To write a wait that names it. Nothing is read as this account until a namespace lets the operator impersonate it.
- apiGroups: [""]
  resources: [serviceaccounts]
  resourceNames: [remit-watcher]
  verbs: [use]
{{- end }}
# What the operator needs to copy the catalog into a namespace that has the label remit.dev/catalog.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "remit.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  {{- with .Values.namespaces }}
    resourceNames: {{ toJson . }}
  {{- else }}
  {{- include "remit.catalogRules" . | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "remit.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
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
rules: {{- include "remit.catalogRules" $ | nindent 2 }}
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
---
# Admission lets an author hand on the rights that the author holds, and the operator holds many.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "remit.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [remit.dev]
        apiVersions: ["*"]
        resources: [workflows, agentroles]
        operations: [CREATE]
  matchConditions:
    - name: by-the-operator
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:remit-operator'
  variables:
    - name: spec
      expression: dyn(object.spec)
    - name: nodes
      expression: variables.spec.?nodes.orValue([])
  validations:
    - expression: >-
        'remit.dev/catalog' in namespaceObject.metadata.?labels.orValue({}) &&
        'remit.dev/catalog-version' in object.metadata.?labels.orValue({})
      message: Remit's operator may create only copies of the catalog, in a namespace that asks for them
      reason: Forbidden
    - expression: >-
        !variables.spec.?permissions.?cluster.hasValue() && variables.nodes.all(it,
          !it.?task.?permissions.?cluster.hasValue() && !it.?prompt.?permissions.?cluster.hasValue() &&
          it.?wait.?object.?serviceAccountName.orValue('remit-watcher') == 'remit-watcher')
      message: a copy of the catalog gives no rights in the cluster
      reason: Forbidden
    - expression: variables.spec.?triggers.orValue([]).all(it, it.?suspend.orValue(false))
      message: a copy of the catalog starts nothing until someone switches its triggers on
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "remit.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
  matchResources:
    namespaceSelector: {{ include "remit.namespaceSelector" . }}
