{{- $pod := .Values.operator }}
{{- $store := .Values.store }}
{{- $elected := include "remit.elected" .Values }}
{{- $several := gt (int $pod.replicas) 1 }}
{{- if and $several (not $store.s3.bucket) (ne $store.accessMode "ReadWriteMany") }}
  {{- fail (printf "operator.replicas: %d replicas cannot share a %s volume: set store.s3.bucket, or store.accessMode to ReadWriteMany" (int $pod.replicas) $store.accessMode) }}
{{- end }}
{{- if and $several (not $store.s3.bucket) }}
  {{- $claim := $store.existingClaim | default "remit-store" }}
  {{- with lookup "v1" "PersistentVolumeClaim" .Release.Namespace $claim }}
    {{- if not (has "ReadWriteMany" .spec.accessModes) }}
      {{- fail (printf "operator.replicas: several replicas cannot share the claim %s, which is not ReadWriteMany" $claim) }}
    {{- end }}
  {{- end }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: remit-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "remit.labels" . | nindent 4 }}
data:
  config.json: | {{- include "remit.config" . | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: remit-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "remit.labels" . | nindent 4 }}
spec:
  replicas: {{ int $pod.replicas }}
  strategy:
    {{- if $elected }}
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- else }}
    # With no election, two must never run at once.
    type: Recreate
    {{- end }}
  selector:
    matchLabels: {{- include "remit.selector" . | nindent 6 }}
  template:
    {{- $mode := dict "remit.dev/replicas" (ternary "alone" "elected" (empty $elected)) }}
    metadata:
      labels: {{- merge (include "remit.labels" . | fromYaml) $mode ($pod.labels | default dict) | toYaml | nindent 8 }}
      annotations:
        remit.dev/config: {{ include "remit.config" . | sha256sum | quote }}
        {{- with $pod.annotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: remit-operator
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
        {{- with $pod.runAsUser }}
        runAsUser: {{ int64 . }}
        runAsGroup: {{ int64 . }}
        fsGroup: {{ int64 . }}
        fsGroupChangePolicy: OnRootMismatch
        {{- end }}
      {{- range $key := list "nodeSelector" "tolerations" "affinity" "priorityClassName" "imagePullSecrets" }}
      {{- with get $pod $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- if $several }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "remit.selector" . | nindent 14 }}
          matchLabelKeys: [pod-template-hash]
      {{- end }}
      containers:
        - name: operator
          image: {{ include "remit.image" (list .Values.image .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve, --config, /etc/remit/config.json]
          env:
            - name: RUST_LOG
              value: {{ $pod.logLevel | quote }}
            # By default each thread has a heap of its own, and what is freed in one is of no use to the others.
            - name: GLIBC_TUNABLES
              value: glibc.malloc.arena_max=2:glibc.malloc.mmap_threshold=131072
            {{- if $elected }}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            {{- end }}
            {{- with $secret := $store.s3.secretName }}
            {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
            - {name: {{ . }}, valueFrom: {secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}}}}
            {{- end }}
            {{- end }}
            {{- with .Values.traces.secretName }}
            - name: OTEL_EXPORTER_OTLP_HEADERS
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: headers}
            {{- end }}
          ports:
            - {name: gateway, containerPort: 8443}
            - {name: admission, containerPort: 9443}
            - {name: metrics, containerPort: 8080}
          startupProbe:
            httpGet: {path: /live, port: metrics}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /ready, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /live, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml $pod.resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/remit, readOnly: true}
            {{- if not $store.s3.bucket }}
            - {name: store, mountPath: /store}
            {{- else if $store.s3.caConfigMapName }}
            - {name: store-ca, mountPath: /etc/remit-store, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: remit-operator
        {{- if not $store.s3.bucket }}
        - name: store
          persistentVolumeClaim:
            claimName: {{ $store.existingClaim | default "remit-store" | quote }}
        {{- else if $store.s3.caConfigMapName }}
        - name: store-ca
          configMap:
            name: {{ quote $store.s3.caConfigMapName }}
        {{- end }}
{{- if $several }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: remit-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "remit.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "remit.selector" . | nindent 6 }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: remit
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "remit.labels" . | nindent 4 }}
spec:
  selector: {{- include "remit.selector" . | nindent 4 }}
  ports:
    - {name: gateway, port: 443, targetPort: gateway, appProtocol: https}
    - {name: admission, port: 9443, targetPort: admission, appProtocol: https}
    - {name: metrics, port: 8080, targetPort: metrics, appProtocol: http}
