{{- define "bobbin.probe" -}}
httpGet: {path: /healthz, port: api, scheme: {{ if (default dict .Values.config).restApiTls }}HTTPS{{ else }}HTTP{{ end }}}
timeoutSeconds: 5
{{- end }}

{{- define "bobbin.schedulerPod" -}}
metadata:
  labels: {{- include "bobbin.labels" (list . "scheduler") | nindent 4 }}
  annotations:
    {{- /* Some keys and the site's files are read only at the start, so a change restarts the scheduler. */}}
    bobbin/config: {{ print (include (print .Template.BasePath "/config.yaml") .) (include (print .Template.BasePath "/hadoop.yaml") .) | sha256sum | quote }}
spec:
  {{- include "bobbin.podSpec" . | nindent 2 }}
  serviceAccountName: {{ .Release.Name }}-scheduler
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "bobbin.labels" (list . "scheduler") | nindent 10 }}
  volumes:
    - name: config
      configMap: {name: {{ .Release.Name }}-config}
    - name: api
      secret: {secretName: {{ include "bobbin.tokenSecret" . | quote }}, defaultMode: {{ 0o440 }}, items: [{key: tokens, path: tokens}]}
    - {name: scratch, emptyDir: {}}
    {{- if include "bobbin.claimsHistory" . }}
    - {name: history, persistentVolumeClaim: {claimName: {{ .Release.Name }}-history}}
    {{- else }}
    - {name: history, emptyDir: {}}
    {{- end }}
    {{- include "bobbin.siteVolumes" . | nindent 4 }}
  containers:
    - name: scheduler
      image: {{ include "bobbin.image" . | quote }}
      command: [bobbin, scheduler, --config, /etc/bobbin/config/bobbin.yml]
      env:
        - {name: BOBBIN_RESTAPIHOST, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        - {name: BOBBIN_RESTAPITOKENFILE, value: /etc/bobbin/api/tokens}
        - {name: BOBBIN_HISTORYFILE, value: /var/lib/bobbin/history.db}
        - {name: TMPDIR, value: /run/bobbin/tmp}
        - {name: HADOOP_USER_NAME, value: {{ quote .Values.hadoop.user }}}
        {{- /* This is for the commands that "kubectl exec" runs. */}}
        - {name: BOBBIN_SERVER, value: "http://127.0.0.1:{{ include "bobbin.port" . }}"}
        {{- include "bobbin.siteEnv" . | nindent 8 }}
      volumeMounts:
        - {name: config, mountPath: /etc/bobbin/config, readOnly: true}
        - {name: api, mountPath: /etc/bobbin/api, readOnly: true}
        - {name: scratch, mountPath: /run/bobbin/tmp}
        - {name: history, mountPath: /var/lib/bobbin}
        {{- include "bobbin.siteMounts" . | nindent 8 }}
      ports:
        - {name: api, containerPort: {{ include "bobbin.port" . }}}
      {{- /*
      No probe asks /readyz. That fails on every scheduler at once while the ResourceManager is away, which
      would take the API out of the Service just when it has something to explain, and would stall an update.
      A standby is ready too, since it forwards to the leader.
      */}}
      startupProbe:
        {{- include "bobbin.probe" . | nindent 8 }}
        periodSeconds: 1
        failureThreshold: 120
      readinessProbe: {{- include "bobbin.probe" . | nindent 8 }}
      livenessProbe:
        {{- include "bobbin.probe" . | nindent 8 }}
        failureThreshold: 6
      resources: {{- toYaml (default dict .Values.scheduler.resources) | nindent 8 }}
      securityContext:
        {{- include "bobbin.containerSecurity" . | nindent 8 }}
        readOnlyRootFilesystem: true
      terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{- $elects := include "bobbin.elects" . | default "false" }}
{{- $elected := lookup "apps/v1" "Deployment" .Release.Namespace (print .Release.Name "-scheduler") | dig "metadata" "annotations" "bobbin/elects" "true" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "bobbin.metadata" (list . "scheduler") | nindent 2 }}
  annotations: {bobbin/elects: {{ quote $elects }}}
spec:
  replicas: {{ int .Values.scheduler.replicas }}
  {{- /* A store refuses a second scheduler, unless both the old and the new one stand for election. */}}
  {{- if and (eq $elects "true") (eq $elected "true") }}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  {{- /* A new scheduler copies the leader's history in that time. */}}
  minReadySeconds: 30
  {{- else }}
  strategy: {type: Recreate}
  {{- end }}
  selector:
    matchLabels: {{- include "bobbin.labels" (list . "scheduler") | nindent 6 }}
  template: {{- include "bobbin.overlay" (list (include "bobbin.schedulerPod" .) .Values.scheduler.podTemplate) | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "bobbin.metadata" (list . "scheduler") | nindent 2 }}
spec:
  selector: {{- include "bobbin.labels" (list . "scheduler") | nindent 4 }}
  ports:
    - {name: api, port: {{ include "bobbin.port" . }}, targetPort: api}
{{- if gt (int .Values.scheduler.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "bobbin.metadata" (list . "scheduler") | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "bobbin.labels" (list . "scheduler") | nindent 6 }}
{{- end }}
