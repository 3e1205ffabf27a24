{{/* bobbin.check refuses the values that pass the schema one by one, but make no sense together. */}}
{{- define "bobbin.check" -}}
{{- $v := .Values }}
{{- if not (regexMatch "^[a-z]([a-z0-9-]{0,28}[a-z0-9])?$" .Release.Name) }}
  {{- fail (printf "the release's name %q cannot begin the names of Bobbin's objects: use up to 30 lower-case letters, digits and \"-\", with a letter first" .Release.Name) }}
{{- end }}
{{- if ne 1 (len (compact (list $v.resourceManager.host $v.hadoop.configMap $v.trial))) }}
  {{- fail "Bobbin needs one ResourceManager: set exactly one of resourceManager.host=HOST, hadoop.configMap=NAME and trial=true" }}
{{- end }}
{{- if and $v.hadoop.configMap $v.hadoop.properties }}
  {{- fail "hadoop.properties cannot change the files of hadoop.configMap: put the properties into that ConfigMap" }}
{{- end }}
{{- if and $v.trial $v.kerberos.secret }}
  {{- fail "the trial's Hadoop has no Kerberos: leave out either trial or kerberos.secret" }}
{{- end }}
{{- $instead := dict
  "frameworkName" "it is the release's name"
  "hadoopConfDir" "set hadoop.configMap"
  "restApiHost" "it is the pod's address"
  "restApiTokenFile" "set api.tokenSecret"
  "kubernetes.namespace" "it is the release's namespace"
  "kubernetes.image" "set hadoop.image"
  "kubernetes.bobbinImage" "set image.repository and image.tag"
  "kubernetes.hostNetwork" "set hostNetwork"
  "kubernetes.podTemplate" "set podTemplate" }}
{{- $given := keys (default dict $v.config) }}
{{- range keys (default dict (default dict $v.config).kubernetes) }}
  {{- $given = append $given (print "kubernetes." .) }}
{{- end }}
{{- range sortAlpha $given }}
  {{- if hasKey $instead . }}
    {{- fail (printf "config.%s is for the chart to set: leave it out; %s" . (get $instead .)) }}
  {{- end }}
{{- end }}
{{- if and (gt (int $v.scheduler.replicas) 1) (not (include "bobbin.elects" .)) }}
  {{- fail "several schedulers need an election: leave config.haEnabled out, or set scheduler.replicas to 1" }}
{{- end }}
{{- end }}
