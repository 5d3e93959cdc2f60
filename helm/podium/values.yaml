# The operator's image, which is also the referee. None is published: see docs/admins/installation.md.
image:
  repository: podium-operator
  tag: ""  # default: the chart's appVersion
  pullPolicy: IfNotPresent

# The image of programs that name none.
runtimeImage:
  repository: podium-runtime
  tag: ""

# Secrets, as [{name: ...}]. They must also exist in each namespace that holds a Competition.
imagePullSecrets: []

# The namespaces to serve. Empty: all of them.
watchNamespaces: []

crds:
  install: true  # false for a second release in one cluster

# Runs at once, over all Competitions.
maxConcurrentRuns: 100

# What to do when a run finds its network open, because the cluster does not enforce NetworkPolicy.
# Warn: run, and set NetworkIsolated=False. Require: wait up to 30 s for it to close, and else refuse to run.
networkIsolation: Warn

# For a Competition that does not say. ReadWriteMany lets its runs spread over the nodes, and gives its site two replicas.
storage:
  className: ""  # empty: the cluster's default class
  accessMode: ReadWriteOnce

site:
  # For each replica of a Competition's site. What is left out comes from runs.refereeResources.
  # For hundreds of uploads in a minute on a busy node, request a whole CPU.
  resources:
    requests: {cpu: 100m, memory: 256Mi}

runs:
  # The user of every container in a run. Its groups are this number and the three below it.
  userId: 65532
  # For OpenShift: use the first user of each namespace's own range instead.
  userIdFromNamespace: false
  # For each program, unless it sets its own.
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {cpu: 4, memory: 4Gi}
  # For the referee, staging, analysis and the CLI's transfer pod.
  refereeResources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {cpu: 2, memory: 1Gi}
  # How often a run is started when the cluster keeps losing it.
  maxAttempts: 5
  # How long a Submission waits for a Phase that is missing or broken.
  pendingTimeoutSeconds: 600
  # How long one source may take to fetch and unpack.
  stagingTimeoutSeconds: 21600
  # How many sources of one Competition are fetched, unpacked or installed at once.
  maxConcurrentStaging: 4
  # The index that `requirements` are installed from. Empty: pip's own, as the program's image has it.
  packageIndexUrl: ""
  # How long a finished Job stays. Its logs and outputs stay on the volume.
  jobRetentionSeconds: 3600
  # And how many stay in each namespace, since hundreds of finished pods slow a node down.
  finishedJobsKept: 30

# How the pods that fetch sources and install requirements reach the outside. A Competition can set its own.
staging:
  proxy: ""  # such as http://proxy.example.org:3128
  proxySecretRef: {}  # as {name: ...}: a Secret with `username` and `password`, in each Competition's namespace
  noProxy: ""  # hosts to reach directly, as in NO_PROXY
  caBundle: ""  # certificates to trust beside the public ones: --set-file staging.caBundle=ca.pem

logLevel: INFO

monitoring:
  # These two need the Prometheus operator's CRDs.
  serviceMonitor: false
  alerts: false
  # Labels by which your Prometheus selects them.
  labels: {}
  # ConfigMaps for Grafana's dashboard sidecar.
  dashboards: false

# The operator's own pods. One acts, and the others stand by.
replicas: 2
resources:
  requests: {cpu: 200m, memory: 384Mi}
  limits: {memory: 1Gi}
podAnnotations: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
