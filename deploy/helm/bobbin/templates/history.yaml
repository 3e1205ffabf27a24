{{- if include "bobbin.claimsHistory" . }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "bobbin.metadata" (list . "history") | nindent 2 }}
  {{- /* Accounting is still wanted after an uninstall, and a new release of the same name takes it up. */}}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.history.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote .Values.history.size }}}
{{- end }}
