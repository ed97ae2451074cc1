{{- $monitoring := .Values.monitoring }}
{{- $labels := merge (include "remit.labels" . | fromYaml) ($monitoring.labels | default dict) }}
{{- /* A job of its own keeps the alerts of two installations apart. */}}
{{- $job := printf "%s/remit" .Release.Namespace }}
{{- if $monitoring.serviceMonitor }}
# Unlike `remit`, this has every replica behind it, ready or not.
apiVersion: v1
kind: Service
metadata:
  name: remit-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "remit.labels" . | nindent 4 }}
    remit.dev/metrics: "true"
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "remit.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics, appProtocol: http}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: remit
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels:
      remit.dev/metrics: "true"
  endpoints:
    - port: metrics
      interval: 30s
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ quote $job }}}
{{- end }}
{{- if $monitoring.alerts }}
{{- $rules := .Files.Get "alerts/rules.yaml" | replace `job="remit"` (printf "job=%q" $job) | fromYaml }}
{{- range $rules.groups }}
  {{- range .rules }}
    {{- $_ := set .annotations "runbook_url" (replace "docs/operations.md" $monitoring.runbook .annotations.runbook_url) }}
  {{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: remit
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
spec: {{- toYaml $rules | nindent 2 }}
{{- end }}
{{- if $monitoring.grafanaDashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: remit-grafana
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict "grafana_dashboard" "1") $labels | toYaml | nindent 4 }}
data:
  remit.json: | {{- .Files.Get "dashboards/remit.json" | nindent 4 }}
{{- end }}
