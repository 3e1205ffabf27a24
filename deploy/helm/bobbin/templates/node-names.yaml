{{- if not (include "bobbin.hostNetwork" .) }}
# This Service gives each pod that names it as its subdomain a name in DNS.
apiVersion: v1
kind: Service
metadata: {{- include "bobbin.metadata" (list . "node") | nindent 2 }}
spec:
  clusterIP: None
  # A NodeManager looks its own name up as it starts, and serves map output while it drains.
  publishNotReadyAddresses: true
  # The pods of services need names too, so this names no component.
  selector:
    app.kubernetes.io/name: bobbin
    app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}
