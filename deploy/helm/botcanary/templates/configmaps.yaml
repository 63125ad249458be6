apiVersion: v1
kind: ConfigMap
metadata: {{- include "botcanary.metadata" (list . "-config" dict) | nindent 2 }}
data:
  monitor.yaml: {{ include "botcanary.config" . | quote }}
{{- if .Values.suites }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "botcanary.metadata" (list . "-suites" dict) | nindent 2 }}
data:
  {{- range $name, $text := .Values.suites }}
  {{ print (trimSuffix ".yaml" $name) ".yaml" | quote }}: {{ quote $text }}
  {{- end }}
{{- end }}
