{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "botcanary.metadata" (list . "" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "botcanary.selector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .Values.serviceMonitor.interval }}
      {{- /* So that a suite's own `service` or `namespace` label keeps its name. */}}
      honorLabels: true
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ include "botcanary.job" . | quote }}}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "botcanary.metadata" (list . "" .Values.prometheusRule.labels) | nindent 2 }}
spec: {{- .Files.Get "files/rules.yml" | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
{{- $usual := "http://127.0.0.1:9753" }}
{{- $url := (fromYaml .Values.config).public_url | default $usual | trimSuffix "/" }}
{{- $url = ternary $usual $url (contains "${" $url) }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "botcanary.metadata" (list . "-dashboard" .Values.dashboard.labels) | nindent 2 }}
data:
  botcanary.json: | {{- .Files.Get "files/botcanary.json" | replace (toJson $usual) (toJson $url) | nindent 4 }}
{{- end }}
