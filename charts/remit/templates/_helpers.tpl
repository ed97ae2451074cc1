{{- define "remit.selector" -}}
app.kubernetes.io/name: remit
app.kubernetes.io/component: operator
{{- end }}

{{- define "remit.labels" -}}
{{ include "remit.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes a list: the image's values, and the default tag. */}}
{{- define "remit.image" -}}
{{- $image := first . -}}
{{ $image.repository }}{{ if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag | default (last .) }}{{ end }}
{{- end }}

{{- define "remit.config" -}}
{{- $attempts := dict }}
{{- range $key, $value := .Values.attempts }}
  {{- if $value }}{{ $_ := set $attempts $key $value }}{{ end }}
{{- end }}
{{- $agentImages := dict }}
{{- range $type, $image := .Values.agentImages }}
  {{- if $image }}{{ $_ := set $agentImages $type $image }}{{ end }}
{{- end }}
{{- $image := include "remit.image" (list .Values.runnerImage .Chart.AppVersion) }}
{{- $config := dict
  "namespace" .Release.Namespace
  "store" (include "remit.store" .Values.store | fromJson)
  "elected" (include "remit.elected" .Values | empty | not)
  "runner" (dict "image" $image "pullPolicy" .Values.runnerImage.pullPolicy)
  "agentImages" $agentImages
  "attempts" $attempts
  "clusterRules" (.Values.clusterAccess.rules | default list)
  "retention" (.Values.retention | default dict)
  "envelope" (.Values.envelope | default dict)
  "prices" (.Values.prices | default dict) }}
{{- with .Values.namespaces }}{{ $_ := set $config "namespaces" . }}{{ end }}
{{- with .Values.tenants }}{{ $_ := set $config "tenants" . }}{{ end }}
{{- $telemetry := dict "logFormat" .Values.operator.logFormat }}
{{- with .Values.traces.endpoint }}{{ $_ := set $telemetry "tracesEndpoint" . }}{{ end }}
{{- $_ := set $config "telemetry" $telemetry }}
{{- with .Values.sessions }}{{ $_ := set $config "sessions" . }}{{ end }}
{{- $notifications := dict }}
{{- range $key, $value := .Values.notifications }}
  {{- if $value }}{{ $_ := set $notifications $key $value }}{{ end }}
{{- end }}
{{- with $notifications }}{{ $_ := set $config "notifications" . }}{{ end }}
{{- $gateway := dict }}
{{- with include "remit.gatewayUrl" .Values.gateway }}{{ $_ := set $gateway "url" . }}{{ end }}
{{- if .Values.gateway.terminated }}{{ $_ := set $gateway "terminated" true }}{{ end }}
{{- with $gateway }}{{ $_ := set $config "gateway" . }}{{ end }}
{{- toPrettyJson $config }}
{{- end }}

{{/* Takes the gateway's values. Empty if its address is not known. */}}
{{- define "remit.gatewayUrl" -}}
{{- if .url }}{{ .url }}{{ else }}{{ with .ingress.host | default .route.host }}https://{{ . }}{{ end }}{{ end }}
{{- end }}

{{/* Takes the gateway's values. These are ingress-nginx's; other controllers pass over them. */}}
{{- define "remit.ingressAnnotations" -}}
{{- if .terminated -}}
nginx.ingress.kubernetes.io/backend-protocol: HTTPS
nginx.ingress.kubernetes.io/proxy-body-size: "0"
nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
nginx.ingress.kubernetes.io/proxy-read-timeout: "600"
nginx.ingress.kubernetes.io/proxy-send-timeout: "600"
{{- else -}}
nginx.ingress.kubernetes.io/ssl-passthrough: "true"
{{- end }}
{{- end }}

{{/* Takes a list: the root, a resource and its operations. The operator adds the path and the caBundle. */}}
{{- define "remit.webhook" -}}
name: {{ index . 1 }}.remit.dev
admissionReviewVersions: [v1]
sideEffects: None
timeoutSeconds: 15
namespaceSelector: {{ include "remit.namespaceSelector" (first .) }}
clientConfig:
  service:
    namespace: {{ (first .).Release.Namespace | quote }}
    name: remit
    port: 9443
rules:
  - apiGroups: [remit.dev]
    apiVersions: [v1alpha1]
    resources: [{{ index . 1 }}]
    operations: [{{ index . 2 }}]
{{- end }}
