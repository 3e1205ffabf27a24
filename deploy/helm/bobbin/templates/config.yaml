{{- include "bobbin.check" . }}

{{- define "bobbin.ownConfig" -}}
frameworkName: {{ quote .Release.Name }}
haEnabled: {{ include "bobbin.elects" . | default false }}
kubernetes:
  namespace: {{ quote .Release.Namespace }}
  image: {{ quote .Values.hadoop.image }}
  bobbinImage: {{ include "bobbin.image" . | quote }}
  hostNetwork: {{ include "bobbin.hostNetwork" . | default false }}
  podTemplate: pod.yml
{{- end }}

{{- define "bobbin.nodePod" -}}
apiVersion: v1
kind: Pod
spec:
  {{- include "bobbin.podSpec" . | nindent 2 }}
  {{- if include "bobbin.hostNetwork" . }}
  {{- /* The ResourceManager's host may be a Service. */}}
  dnsPolicy: ClusterFirstWithHostNet
  {{- else }}
  subdomain: {{ .Release.Name }}-node
  {{- end }}
  volumes: {{- include "bobbin.siteVolumes" . | nindent 4 }}
  containers:
    - name: node
      securityContext: {{- include "bobbin.containerSecurity" . | nindent 8 }}
      env: {{- include "bobbin.hadoopEnv" . | nindent 8 }}
      volumeMounts:
        {{- include "bobbin.siteMounts" . | nindent 8 }}
        {{- if .Values.kerberos.secret }}
        {{- /* Java ignores KRB5_CONFIG, and each job's JVM needs the file too. */}}
        - {name: kerberos, mountPath: /etc/krb5.conf, subPath: krb5.conf, readOnly: true}
        {{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "bobbin.metadata" (list . "config") | nindent 2 }}
data:
  bobbin.yml: |
    {{- mergeOverwrite (deepCopy (default dict .Values.config)) (include "bobbin.ownConfig" . | fromYaml) | toYaml | nindent 4 }}
  pod.yml: |
    {{- include "bobbin.overlay" (list (include "bobbin.nodePod" .) .Values.podTemplate) | nindent 4 }}
