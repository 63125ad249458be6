image:
  repository: ""  # required: where you pushed the image that deploy/Dockerfile builds
  tag: ""         # by default the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Required: the text of monitor.yaml, without `listen` and `storage`, which the chart adds.
# It and the suites are text, because Helm would turn `yes` into true and `01067` into a number.
config: ""

# Required, one of the two. Either appears as the folder `suites` beside monitor.yaml.
suites: {}           # NAME: the text of NAME.yaml
suitesConfigMap: ""  # a ConfigMap of yours

# A Secret of yours. monitor.yaml reads its keys as ${KEY} or ${file:secrets/KEY}.
secret: ""

# With a Secret that holds a postgresql:// URL, the store is there, and no volume is made.
postgres:
  secret: ""
  key: uri

# For SQLite. The claim outlives `helm uninstall`.
volume:
  size: 5Gi
  storageClass: ""
  existingClaim: ""

replicas: 1  # more need `postgres`, and get a disruption budget

# `serve --once` in a CronJob, in place of the daemon and its page.
cron:
  enabled: false
  schedule: "* * * * *"  # a round plays only the suites that are due
  pushgateway: ""        # its URL

# These two need the Prometheus Operator. `labels` are what your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false  # in one release only: the rules cover every installation
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false  # in one release only, as above
  labels: {grafana_dashboard: "1"}

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 1Gi}  # none on CPU, since throttling would count as the bot's latency

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

env: []
extraVolumes: []
extraVolumeMounts: []
serviceAccountName: ""
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
