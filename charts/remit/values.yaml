# The namespaces to serve, which no other installation may. Empty means all, though no attempt runs in kube-*.
namespaces: []

# The operator's image. An empty tag means the chart's appVersion, and a digest wins over the tag.
image:
  repository: remit-operator
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent

# The default image for attempts, and the source of the runner that is injected into any other.
runnerImage:
  repository: remit-runner
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent

# The image for each type of agent, such as my.registry/remit-codex:0.1.0, unless its worker names one.
agentImages:
  claude-code: ""
  codex: ""
  antigravity: ""
  acp: ""

# Plans, journals, logs and artifacts: on a volume, or in a bucket. Uninstalling keeps them.
store:
  size: 10Gi
  # Empty means the cluster's default.
  storageClassName: ""
  # A claim of your own, in place of the chart's.
  existingClaim: ""
  # Several replicas need ReadWriteMany, or a bucket.
  accessMode: ReadWriteOnce
  s3:
    # With one, there is no volume. It must exist.
    bucket: ""
    # A folder in it.
    prefix: ""
    region: us-east-1
    # A server other than Amazon's, such as https://minio.example.com:9000.
    endpoint: ""
    # A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
    secretName: ""
    # In place of a Secret: the role of the operator's service account, or else that of its node.
    cloudIdentity: false
    # A ConfigMap whose ca.crt is trusted for the endpoint, besides the public authorities.
    caConfigMapName: ""

# Each limit is for one namespace, and null is no limit. An age, such as 90d, counts from a run's end.
retention:
  # The resources of ended runs. Past a limit one is deleted or, if git tracks it, compacted. Its record stays.
  runs: {maxAge: null, maxCount: 10000}
  # The records, logs and artifacts of runs that are deleted or compacted. Past a limit they are gone for good.
  records: {maxAge: null, maxCount: null}
  # What nothing needs goes to the trash once it is older than `grace`, and is removed by the next sweep.
  sweep: {every: 6h, grace: 1d}

# Each takes the fields of a Workflow's envelope, such as {maxCostUsd: "20", maxElapsed: 7d}.
envelope:
  # For limits that a Workflow leaves unset.
  defaults: {}
  # The most that a Workflow may ask for.
  ceilings: {}

# Dollars for a million tokens, by model, over the built-in table:
#   my-model: {input: "0.50", cachedInput: "0.05", output: "2.00"}
prices: {}

# The most attempts at once, in all its namespaces, that use each provider's models, such as {anthropic: 8}.
sessions: {}

# Ceilings for each namespace, such as {maxSessions: 20, maxDailyCostUsd: "200"}. A day begins at 00:00 UTC.
tenants:
  defaults: {}
  # By a namespace's name, or its start and a *. The closest entry that sets a ceiling wins.
  namespaces: {}

# How paired machines reach the gateway. By default nothing outside the cluster does.
gateway:
  # What `remit runner pair` tells machines, such as https://203.0.113.7. Empty means that of the host below.
  url: ""
  # A proxy in front ends TLS, with a certificate that machines trust. Otherwise TLS must pass through untouched.
  terminated: false
  # The Service remit-gateway, which has no other port.
  service:
    # LoadBalancer, NodePort, or ClusterIP for a proxy of your own.
    type: ""
    nodePort: null
    annotations: {}
    loadBalancerClass: ""
    loadBalancerSourceRanges: []
  # An Ingress, if it has a host.
  ingress:
    host: ""
    className: ""
    # These win over the chart's own, which are for ingress-nginx.
    annotations: {}
    # With `terminated`: the certificate for the host. Empty means the controller's default.
    tlsSecretName: ""
  # A TLSRoute of the Gateway API or, with `terminated`, an HTTPRoute, if it has a host.
  route:
    host: ""
    # Such as [{name: public, namespace: gateways, sectionName: tls}].
    parentRefs: []

# A dashboard that people sign in to. `remit ui` needs none of this.
dashboard:
  # Where people reach it, such as https://remit.example.com. Empty means that it is not installed.
  url: ""
  oidc:
    # The provider, and the dashboard's client there, whose redirect URI is the url with /auth/callback.
    issuer: ""
    clientId: ""
    # Besides openid. Many providers list groups only for a scope of that name.
    scopes: [email]
    usernameClaim: email
    groupsClaim: groups
    # What comes before each user and group in Kubernetes.
    prefix: "oidc:"
    # The provider's groups that count. Any other is dropped.
    groups: []
    # How long a sign-in lasts.
    sessionDuration: 8h
    # Certificates in PEM, for a provider whose authority is private.
    authorities: ""
  # A Secret with `sessionKey`, 32 or more random bytes, and `clientSecret` unless the client is public.
  secretName: remit-dashboard
  # The only people that it may act as, by their usernameClaim. Required. ["*"] means any user of the cluster.
  users: []
  # The namespaces to offer to those who have rights there. Empty means `namespaces`.
  projects: []
  replicas: 1
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 512Mi}
  # An Ingress for the url's host, in front of the Service remit-dashboard.
  ingress:
    enabled: false
    className: ""
    annotations: {}
    tlsSecretName: ""

# The pods of attempts and of pools.
attempts:
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 2Gi}
  # Also the group. Set it to null where the platform assigns users.
  runAsUser: 65532
  labels: {}
  annotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  runtimeClassName: ""
  priorityClassName: ""
  # Such as [{name: registry}], in the run's namespace.
  imagePullSecrets: []
  # Its token is never mounted, but a cloud identity that is bound to it reaches the worker. Empty means default.
  serviceAccountName: ""
  # The most disk that an attempt's checkout, outputs, HOME and TMPDIR may take.
  workSize: 20Gi
  # Added to the worker's container, for a proxy or a private certificate authority.
  env: []
  volumes: []
  volumeMounts: []

# The most that `permissions.cluster` may give an attempt. With no rule, no attempt has a token for the API server.
clusterAccess:
  # As in a Role, such as [{apiGroups: [apps], resources: [deployments], verbs: [get, list]}].
  rules: []
  # Where the operator holds these rights, and may hand them to attempts.
  namespaces: []

# Closes the pods of attempts and pools to all ingress, and to all egress but DNS, the gateway and what is listed.
networkPolicy:
  # Where to create it.
  namespaces: []
  # The TCP ports at which attempts may reach public addresses. Private and link-local ones stay closed.
  internetPorts: [80, 443]
  # Further egress rules, such as [{to: [{ipBlock: {cidr: 10.0.0.1/32}}], ports: [{port: 6443}]}].
  egress: []
  # The cluster's DNS servers.
  dns:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
      podSelector: {matchLabels: {k8s-app: kube-dns}}

# The operator's pod. The dashboard's has the same logging, user, nodeSelector, tolerations and imagePullSecrets.
operator:
  # One leads. The others serve admission, and take over from it.
  replicas: 1
  # A level, or a tracing filter such as info,remit_driver=debug.
  logLevel: info
  # text or json.
  logFormat: text
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}
  # Also the group that owns the store. Set it to null where the platform assigns users.
  runAsUser: 65532
  labels: {}
  annotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  imagePullSecrets: []
  # For a cloud identity.
  serviceAccountAnnotations: {}

# For the Prometheus Operator and Grafana.
monitoring:
  serviceMonitor: false
  # A PrometheusRule, for what the ServiceMonitor scrapes.
  alerts: false
  # A ConfigMap that Grafana's sidecar finds.
  grafanaDashboard: false
  # Added to all three, such as {release: kube-prometheus-stack}.
  labels: {}
  # Where people can read the manual's page on operations. Each alert links to its section.
  runbook: docs/operations.md

# What runs tell webhooks, Slack and forges.
notifications:
  # Where a message or a commit's status links to, with {namespace} and {name} of the run.
  link: ""
  # Ranges that are not public but may be sent to, such as 10.20.0.0/16. Only these may be reached over plain http.
  allowedNetworks: []
  # A proxy for https. It resolves names, so it must keep requests out of the cluster's network itself.
  proxy: ""
  # Certificate authorities to trust beside the public ones, in PEM.
  authorities: ""

# OpenTelemetry traces of runs.
traces:
  # The base URL of a receiver of OTLP over HTTP, such as http://otel-collector.monitoring:4318. Empty means none.
  endpoint: ""
  # A Secret whose key `headers` is such as authorization=Bearer%20KEY.
  secretName: ""

rbac:
  # Adds remit-viewer to Kubernetes' view role, and remit-editor to edit and admin. Approving is never added.
  aggregate: true
