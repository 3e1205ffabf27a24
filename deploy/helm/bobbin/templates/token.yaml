{{- if not .Values.api.tokenSecret }}
{{- /* An upgrade keeps the tokens that are there, with any that an operator has added. */}}
{{- $kept := lookup "v1" "Secret" .Release.Namespace (include "bobbin.tokenSecret" .) | dig "data" "tokens" "" }}
apiVersion: v1
kind: Secret
metadata: {{- include "bobbin.metadata" (list . "api") | nindent 2 }}
data:
  tokens: {{ $kept | default (randBytes 32 | sha256sum | trunc 32 | printf "%s\n" | b64enc) | quote }}
{{- end }}
