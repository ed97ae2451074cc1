{{- $dashboard := .Values.dashboard }}
{{- if $dashboard.url }}
{{- $oidc := $dashboard.oidc }}
{{- $pod := .Values.operator }}
{{- if not (and $oidc.issuer $oidc.clientId) }}
  {{- fail "dashboard.url needs dashboard.oidc.issuer and dashboard.oidc.clientId" }}
{{- end }}
{{- if not $dashboard.users }}
  {{- fail "dashboard.url needs dashboard.users: the people that the dashboard may act as. With [\"*\"] it may act as any user of the cluster, its administrators included." }}
{{- end }}
{{- $names := dict "users" list "groups" list }}
{{- range $kind, $listed := dict "users" $dashboard.users "groups" $oidc.groups }}
  {{- range $listed }}
    {{- $name := print $oidc.prefix . }}
    {{- if hasPrefix "system:" $name }}{{ fail (printf "dashboard: it may not act as %s" $name) }}{{ end }}
    {{- $_ := set $names $kind (append (get $names $kind) $name) }}
  {{- end }}
{{- end }}
{{- $projects := $dashboard.projects | default .Values.namespaces | default list }}
{{- $config := dict "url" $dashboard.url "port" 8080 "oidc" $oidc "secrets" "/etc/remit-secrets" "projects" $projects "logFormat" $pod.logFormat }}
{{- $selector := dict "app.kubernetes.io/name" "remit" "app.kubernetes.io/component" "dashboard" }}
{{- $labels := merge (dict) $selector (include "remit.labels" . | fromYaml) }}
{{- $metadata := dict "name" "remit-dashboard" "namespace" .Release.Namespace "labels" $labels }}
{{- $role := include "remit.clusterName" (list . "remit-dashboard") -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{ toJson $metadata }}
---
# It can read nothing as itself. RBAC cannot match a prefix, so only a list can limit the users that it acts as.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{ dict "name" $role "labels" $labels | toJson }}
rules:
  - apiGroups: [""]
    resources: [users]
    verbs: [impersonate]
    {{- if not (has "*" $dashboard.users) }}
    resourceNames: {{ toJson $names.users }}
    {{- end }}
  {{- with $names.groups }}
  - apiGroups: [""]
    resources: [groups]
    verbs: [impersonate]
    resourceNames: {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{ dict "name" $role "labels" $labels | toJson }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role }}}
subjects:
  - {kind: ServiceAccount, name: remit-dashboard, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ merge (dict "name" "remit-dashboard-config") $metadata | toJson }}
data:
  config.json: | {{- toPrettyJson $config | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{ toJson $metadata }}
spec:
  replicas: {{ int $dashboard.replicas }}
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels: {{ toJson $labels }}
      annotations:
        remit.dev/config: {{ toJson $config | sha256sum | quote }}
    spec:
      serviceAccountName: remit-dashboard
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
        {{- with $pod.runAsUser }}
        runAsUser: {{ int64 . }}
        runAsGroup: {{ int64 . }}
        {{- end }}
      {{- range $key := list "nodeSelector" "tolerations" "imagePullSecrets" }}
      {{- with get $pod $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: dashboard
          image: {{ include "remit.image" (list .Values.image .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [dashboard, --config, /etc/remit/config.json]
          env:
            - {name: RUST_LOG, value: {{ $pod.logLevel | quote }}}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /live, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /live, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          # While the Service learns to pass it by.
          lifecycle:
            preStop:
              sleep: {seconds: 3}
          resources: {{ toJson $dashboard.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/remit, readOnly: true}
            - {name: secrets, mountPath: /etc/remit-secrets, readOnly: true}
      volumes:
        - name: config
          configMap:
            name: remit-dashboard-config
        - name: secrets
          secret:
            secretName: {{ quote $dashboard.secretName }}
---
apiVersion: v1
kind: Service
metadata: {{ toJson $metadata }}
spec:
  selector: {{ toJson $selector }}
  ports:
    - {name: http, port: 80, targetPort: http, appProtocol: http}
{{- with $dashboard.ingress }}
{{- if .enabled }}
{{- $host := (urlParse $dashboard.url).hostname }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{ merge (dict "annotations" .annotations) $metadata | toJson }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $host }}]
      {{- with .tlsSecretName }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: remit-dashboard, port: {name: http}}
{{- end }}
{{- end }}
{{- end }}
