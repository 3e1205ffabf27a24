{{/* bobbin.labels takes a list of the root and a component. */}}
{{- define "bobbin.labels" -}}
app.kubernetes.io/name: bobbin
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* bobbin.metadata names an object RELEASE-COMPONENT. It takes what bobbin.labels takes. */}}
{{- define "bobbin.metadata" -}}
name: {{ (first .).Release.Name }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "bobbin.labels" . | nindent 2 }}
{{- end }}

{{/* A version may have a "+", which a tag may not. */}}
{{- define "bobbin.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default (replace "+" "_" .Chart.AppVersion) }}
{{- end }}

{{- define "bobbin.tokenSecret" -}}
{{ .Values.api.tokenSecret | default (print .Release.Name "-api") }}
{{- end }}

{{- define "bobbin.port" -}}
{{ (default dict .Values.config).restApiPort | default 8192 | int }}
{{- end }}

{{/* These two give "true" or nothing. */}}
{{- define "bobbin.hostNetwork" -}}
{{ if kindIs "bool" .Values.hostNetwork | ternary .Values.hostNetwork (not .Values.trial) }}true{{ end }}
{{- end }}

{{- define "bobbin.elects" -}}
{{ if dig "haEnabled" (gt (int .Values.scheduler.replicas) 1) (default dict .Values.config) | toString | regexMatch "^(?i:true|yes|on)$" }}true{{ end }}
{{- end }}

{{/*
bobbin.claimsHistory says whether the history gets a volume. Schedulers that elect a leader cannot share one, and copy
the history from each other. A claim that nothing provides for would keep the scheduler from starting.
*/}}
{{- define "bobbin.claimsHistory" -}}
{{- $claims := .Values.history.persistent }}
{{- if kindIs "invalid" $claims }}
  {{- $claims = or .Values.history.storageClass (lookup "v1" "PersistentVolumeClaim" .Release.Namespace (print .Release.Name "-history")) }}
  {{- range (lookup "storage.k8s.io/v1" "StorageClass" "" "").items }}
    {{- $claims = or $claims (eq (dig "metadata" "annotations" "storageclass.kubernetes.io/is-default-class" "" .) "true") }}
  {{- end }}
{{- end }}
{{- if and $claims (not (include "bobbin.elects" .)) }}true{{ end }}
{{- end }}

{{/* bobbin.podSpec is what every pod's spec has. With bobbin.containerSecurity, it meets the "restricted" level of Pod Security. */}}
{{- define "bobbin.podSpec" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: {{ int .Values.hadoop.uid }}
  runAsGroup: {{ int .Values.hadoop.gid }}
  {{- /* This lets the user read the Secrets' files, which are closed to others. */}}
  fsGroup: {{ int .Values.hadoop.gid }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- /* A Service named "bobbin-..." would otherwise set variables that look like Bobbin's own. */}}
enableServiceLinks: false
{{- with .Values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "bobbin.containerSecurity" -}}
allowPrivilegeEscalation: false
capabilities: {drop: [ALL]}
{{- end }}

{{/* These three give a container the site's files. */}}
{{- define "bobbin.siteVolumes" -}}
- name: hadoop-conf
  configMap:
    name: {{ .Values.hadoop.configMap | default (print .Release.Name "-hadoop") | quote }}
    {{- /* A site's folder may have programs, such as its topology script. */}}
    defaultMode: {{ 0o755 }}
{{- with .Values.kerberos.secret }}
- name: kerberos
  secret: {secretName: {{ quote . }}, defaultMode: {{ 0o440 }}}
{{- end }}
{{- end }}

{{- define "bobbin.siteMounts" -}}
- {name: hadoop-conf, mountPath: /etc/hadoop/conf, readOnly: true}
{{- if .Values.kerberos.secret }}
- {name: kerberos, mountPath: {{ quote .Values.kerberos.mountPath }}, readOnly: true}
{{- end }}
{{- end }}

{{- define "bobbin.siteEnv" -}}
- {name: HADOOP_CONF_DIR, value: /etc/hadoop/conf}
{{- if .Values.kerberos.secret }}
- {name: KRB5_CONFIG, value: {{ print .Values.kerberos.mountPath "/krb5.conf" | quote }}}
{{- end }}
{{- end }}

{{/* bobbin.hadoopEnv is for a container that runs Hadoop. */}}
{{- define "bobbin.hadoopEnv" -}}
{{ include "bobbin.siteEnv" . }}
- {name: HADOOP_HOME, value: {{ quote .Values.hadoop.home }}}
{{- end }}

{{/*
bobbin.overlay takes a list of a pod of the chart's, as text, and the user's template, and lays the second
over the first. Maps are merged and lists replaced, but for the first container and the lists of bobbin.extend.
*/}}
{{- define "bobbin.overlay" -}}
{{- $pod := fromYaml (first .) }}
{{- $given := deepCopy (default dict (last .)) }}
{{- $spec := default dict $given.spec }}
{{- $containers := default (list dict) $spec.containers }}
{{- $main := first $pod.spec.containers }}
{{- include "bobbin.extend" (list $pod.spec $spec "volumes" "name") }}
{{- include "bobbin.extend" (list $main (first $containers) "env" "name") }}
{{- include "bobbin.extend" (list $main (first $containers) "volumeMounts" "mountPath") }}
{{- $_ := set $spec "containers" (prepend (rest $containers) (mergeOverwrite $main (first $containers))) }}
{{- toYaml (mergeOverwrite $pod (dict "metadata" (default dict $given.metadata) "spec" $spec)) }}
{{- end }}

{{/*
bobbin.extend takes a list of the chart's map, the user's map, the key of a list in both, and the field
that tells its items apart. It puts the chart's items before the user's, except those that the user has too.
*/}}
{{- define "bobbin.extend" -}}
{{- $key := index . 2 }}
{{- $field := index . 3 }}
{{- $given := get (index . 1) $key | default list }}
{{- $taken := list }}
{{- range $given }}{{ $taken = append $taken (get . $field) }}{{ end }}
{{- $kept := list }}
{{- range get (first .) $key }}
  {{- if not (has (get . $field) $taken) }}{{ $kept = append $kept . }}{{ end }}
{{- end }}
{{- $_ := set (index . 1) $key (concat $kept $given) }}
{{- end }}
