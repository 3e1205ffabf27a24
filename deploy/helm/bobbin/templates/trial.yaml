{{/* The trial has an HDFS because a job's client and its nodes need a file system in common, if only for the job's jar.
It has a JobHistory server because a client that misses its AM's last seconds asks that one how the job has ended. */}}
{{- define "bobbin.trialProperties" -}}
core-site.xml:
  fs.defaultFS: hdfs://{{ .Release.Name }}-trial:8020
hdfs-site.xml:
  dfs.replication: 1
  dfs.namenode.safemode.extension: 0
yarn-site.xml:
  yarn.scheduler.minimum-allocation-mb: 256
  yarn.log-aggregation-enable: true
  {{- /* A laptop's disk is often fuller than the 90% at which a node turns unhealthy. */}}
  yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage: 99
mapred-site.xml:
  mapreduce.jobhistory.address: {{ .Release.Name }}-trial:10020
  mapreduce.jobhistory.webapp.address: {{ .Release.Name }}-trial:19888
  yarn.app.mapreduce.am.resource.mb: 768
  yarn.app.mapreduce.am.command-opts: -Xmx512m
  mapreduce.map.memory.mb: 512
  mapreduce.reduce.memory.mb: 512
capacity-scheduler.xml:
  yarn.scheduler.capacity.resource-calculator: org.apache.hadoop.yarn.util.resource.DominantResourceCalculator
  yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
  yarn.scheduler.capacity.root.queues: default
  yarn.scheduler.capacity.root.default.capacity: 100
{{- end }}

{{/* bobbin.trialContainer takes a list of the root, a name, and the arguments of bin/yarn, which runs any class of Hadoop's. */}}
{{- define "bobbin.trialContainer" -}}
{{- $root := first . -}}
name: {{ index . 1 }}
image: {{ quote $root.Values.hadoop.image }}
command: {{ prepend (slice . 2) (print $root.Values.hadoop.home "/bin/yarn") | toJson }}
env:
  {{- include "bobbin.hadoopEnv" $root | nindent 2 }}
  - {name: HADOOP_HEAPSIZE_MAX, value: 384m}
  - {name: HADOOP_LOG_DIR, value: /trial/logs}
  - {name: HADOOP_OPTS, value: -Djava.net.preferIPv4Stack=true -Dhadoop.tmp.dir=/trial/data}
volumeMounts:
  {{- include "bobbin.siteMounts" $root | nindent 2 }}
  - {name: trial, mountPath: /trial}
resources:
  requests: {cpu: 100m, memory: 512Mi}
securityContext: {{- include "bobbin.containerSecurity" $root | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{- if .Values.trial }}
{{- $nameNode := "org.apache.hadoop.hdfs.server.namenode.NameNode" }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "bobbin.metadata" (list . "trial") | nindent 2 }}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "bobbin.labels" (list . "trial") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "bobbin.labels" (list . "trial") | nindent 8 }}
      annotations:
        bobbin/config: {{ include (print .Template.BasePath "/hadoop.yaml") . | sha256sum | quote }}
    spec:
      {{- include "bobbin.podSpec" . | nindent 6 }}
      {{- /* With the Service's name as its own, the pod finds itself in /etc/hosts, and the daemons can bind to that name. */}}
      hostname: {{ .Release.Name }}-trial
      automountServiceAccountToken: false
      volumes:
        {{- include "bobbin.siteVolumes" . | nindent 8 }}
        - {name: trial, emptyDir: {}}
      initContainers:
        {{- /* After its machine's restart this runs again. With the same ID, the DataNode accepts the new file system. */}}
        - {{- include "bobbin.trialContainer" (list . "format" $nameNode "-format" "-force" "-clusterid" "trial") | nindent 10 }}
      containers:
        - {{- include "bobbin.trialContainer" (list . "resourcemanager" "resourcemanager") | nindent 10 }}
          readinessProbe: {tcpSocket: {port: 8088}, periodSeconds: 2}
        - {{- include "bobbin.trialContainer" (list . "namenode" $nameNode) | nindent 10 }}
          readinessProbe: {tcpSocket: {port: 8020}, periodSeconds: 2}
        - {{- include "bobbin.trialContainer" (list . "datanode" "org.apache.hadoop.hdfs.server.datanode.DataNode") | nindent 10 }}
          readinessProbe: {tcpSocket: {port: 9867}, periodSeconds: 2}
        - {{- include "bobbin.trialContainer" (list . "jobhistory" "org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer") | nindent 10 }}
          readinessProbe: {tcpSocket: {port: 10020}, periodSeconds: 2}
---
apiVersion: v1
kind: Service
metadata: {{- include "bobbin.metadata" (list . "trial") | nindent 2 }}
spec:
  selector: {{- include "bobbin.labels" (list . "trial") | nindent 4 }}
  ports:
    - {name: namenode, port: 8020}
    - {name: scheduler, port: 8030}
    - {name: tracker, port: 8031}
    - {name: client, port: 8032}
    - {name: admin, port: 8033}
    - {name: web, port: 8088}
    - {name: history, port: 10020}
    - {name: history-web, port: 19888}
{{- end }}
