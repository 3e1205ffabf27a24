{{- define "bobbin.siteProperties" -}}
{{- $classpath := list "$HADOOP_CONF_DIR" }}
{{- range list "common" "hdfs" "yarn" "mapreduce" }}
  {{- $folder := printf "%s/share/hadoop/%s" $.Values.hadoop.home . }}
  {{- $classpath = concat $classpath (list (print $folder "/*") (print $folder "/lib/*")) }}
{{- end -}}
core-site.xml: {}
yarn-site.xml:
  yarn.resourcemanager.hostname: {{ .Values.resourceManager.host | default (print .Release.Name "-trial") | quote }}
  yarn.nodemanager.aux-services: mapreduce_shuffle
  yarn.application.classpath: {{ join "," $classpath | quote }}
mapred-site.xml:
  mapreduce.framework.name: yarn
  mapreduce.application.classpath: {{ join "," $classpath | quote }}
{{- end }}

{{- if not .Values.hadoop.configMap }}
{{- $files := include "bobbin.siteProperties" . | fromYaml }}
{{- if .Values.trial }}
  {{- $files = mergeOverwrite $files (include "bobbin.trialProperties" . | fromYaml) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "bobbin.metadata" (list . "hadoop") | nindent 2 }}
data:
  {{- range $file, $properties := mergeOverwrite $files (default dict .Values.hadoop.properties) }}
  {{ $file }}: |
    <configuration>
    {{- range $name, $value := $properties }}
      {{- /* As JSON, a large number keeps its digits. */}}
      {{- $text := kindIs "string" $value | ternary $value (toJson $value) | html | replace "\n" "&#10;" }}
      <property><name>{{ html $name }}</name><value>{{ $text }}</value></property>
    {{- end }}
    </configuration>
  {{- end }}
  log4j.properties: |
    hadoop.root.logger=INFO,console
    log4j.rootLogger=${hadoop.root.logger}
    log4j.logger.http.requests=WARN
    log4j.appender.console=org.apache.log4j.ConsoleAppender
    log4j.appender.console.target=System.err
    log4j.appender.console.layout=org.apache.log4j.PatternLayout
    log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
{{- end }}
