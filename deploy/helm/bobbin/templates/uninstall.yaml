{{/*
Helm deletes only what it has made. This hook deletes what the scheduler has made: its pods, its store and its election.

It runs after the scheduler has lost its rights, so nothing can come back. A teardown beforehand would not do: the
Deployment would restart the scheduler, which would begin anew. Nor could a broken scheduler then be uninstalled.
*/}}
{{- define "bobbin.hookMetadata" -}}
{{ include "bobbin.metadata" (list . "uninstall") }}
annotations:
  helm.sh/hook: post-delete
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "bobbin.hookMetadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "bobbin.hookMetadata" . | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods, configmaps], verbs: [deletecollection]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [deletecollection]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "bobbin.hookMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}-uninstall}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}-uninstall, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "bobbin.hookMetadata" . | nindent 2 }}
    helm.sh/hook-weight: "1"
spec:
  backoffLimit: 3
  template:
    metadata:
      labels: {{- include "bobbin.labels" (list . "uninstall") | nindent 8 }}
    spec:
      {{- include "bobbin.podSpec" . | nindent 6 }}
      {{- /* It can run wherever the scheduler could. */}}
      {{- range $key, $value := pick (dig "podTemplate" "spec" dict .Values.scheduler) "nodeSelector" "tolerations" }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      serviceAccountName: {{ .Release.Name }}-uninstall
      restartPolicy: Never
      containers:
        - name: delete
          image: {{ quote .Values.hadoop.image }}
          env:
            - {name: ACCOUNT, value: /var/run/secrets/kubernetes.io/serviceaccount}
            - {name: NAMESPACE, value: {{ quote .Release.Namespace }}}
            - {name: OURS, value: "app.kubernetes.io/name=bobbin,app.kubernetes.io/instance={{ .Release.Name }}"}
          command:
            - /bin/sh
            - -ec
            - |
              host=$KUBERNETES_SERVICE_HOST
              case $host in *:*) host="[$host]" ;; esac
              # The token goes through a pipe, since a command line shows to the machine's other users.
              delete() {
                echo "header = \"Authorization: Bearer `cat "$ACCOUNT/token"`\"" |
                  curl --config - --fail --silent --show-error --globoff --noproxy '*' --max-time 120 --cacert "$ACCOUNT/ca.crt" --output /dev/null \
                    --request DELETE --get --data-urlencode "labelSelector=$OURS,$3" $4 "https://$host:$KUBERNETES_SERVICE_PORT/$1/namespaces/$NAMESPACE/$2"
              }
              # A node's own grace is that of a whole drain. This one is enough for its NodeManager to stop.
              delete api/v1 pods 'app.kubernetes.io/component in (node,service,claim,fence)' -dgracePeriodSeconds=45
              delete api/v1 configmaps app.kubernetes.io/component=store
              delete apis/coordination.k8s.io/v1 leases app.kubernetes.io/component=record
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext: {{- include "bobbin.containerSecurity" . | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
