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
  # One operator holds the store's volume and the leases of attempts.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels: {{- include "remit.selector" . | nindent 6 }}
  template:
    {{- $pod := .Values.operator }}
    metadata:
      labels: {{- merge (include "remit.labels" . | fromYaml) ($pod.labels | default dict) | toYaml | nindent 8 }}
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
      containers:
        - name: operator
          image: {{ include "remit.image" (list .Values.image .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve, --config, /etc/remit/config.json]
          env:
            - name: RUST_LOG
              value: {{ $pod.log | quote }}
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
            - {name: store, mountPath: /store}
      volumes:
        - name: config
          configMap:
            name: remit-operator
        - name: store
          persistentVolumeClaim:
            claimName: {{ .Values.store.existingClaim | default "remit-store" | quote }}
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
