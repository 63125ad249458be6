{{/* Our keys come last, so that line numbers in messages are those of the user's file. */}}
{{- define "botcanary.config" -}}
{{ .Values.config }}
listen: ":9753"
storage: {{ if .Values.postgres.secret }}${POSTGRES_URL}{{ else }}/var/lib/botcanary/botcanary.db{{ end }}
{{ end }}
