# docs/helm.md describes these values. Set one of resourceManager.host, hadoop.configMap and trial.

resourceManager:
  # The host of a ResourceManager that has Hadoop's default ports. The chart then writes Hadoop's files.
  host: ""

# Runs a ResourceManager and an HDFS beside Bobbin. They forget everything when their pod ends.
trial: false

hadoop:
  # A ConfigMap in the release's namespace with the site's files, such as yarn-site.xml.
  configMap: ""
  # Properties for the files that the chart writes, as in {core-site.xml: {fs.defaultFS: "hdfs://nn:8020"}}.
  properties: {}
  # The image of the nodes, and the folder in it that holds bin/yarn.
  image: apache/hadoop:3.4.1
  home: /opt/hadoop
  # The image's user who runs the nodes. Without Kerberos the scheduler goes by that name too, so yarn.admin.acl must have it.
  user: hadoop
  uid: 1000
  gid: 1000

# Bobbin's own image, which scripts/package builds. The tag is by default the chart's version.
image:
  repository: bobbin
  tag: ""
# The names of the Secrets with which both images are pulled.
imagePullSecrets: []

# Whether nodes use their machine's network. Without a value they do, except in a trial.
hostNetwork: null

kerberos:
  # A Secret with krb5.conf and the NodeManagers' keytab, and the folder in which the scheduler and the nodes find its files.
  secret: ""
  mountPath: /etc/security/keytabs

api:
  # A Secret whose key "tokens" has the API's tokens. Without one, the chart makes a token.
  tokenSecret: ""

scheduler:
  # With more than one, the schedulers elect a leader and the others stand by.
  replicas: 1
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  # This is laid over the scheduler's pod, in the same way as podTemplate below.
  podTemplate: {}

history:
  # Whether a single scheduler keeps its history on a volume. Without a value it does, if there is a class for one.
  persistent: null
  # The default is the cluster's default class.
  storageClass: ""
  size: 2Gi

# A Pod's metadata and spec, which are laid over the chart's for nodes and services. Its first
# container is laid over the node's. Its volumes, volumeMounts and env are added to the chart's.
podTemplate: {}

# Any key of docs/configuration.md. A value of null removes one of these.
config:
  profiles:
    zero: {cpu: 0, mem: 0}
  autoscale: {profile: zero, min: 1, max: 10}
