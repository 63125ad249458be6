{{- if .Values.cron.enabled }}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "botcanary.metadata" (list . "" dict) | nindent 2 }}
spec:
  schedule: {{ quote .Values.cron.schedule }}
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 300
  jobTemplate:
    spec:
      {{- /* It exits with 1 while an incident is open, which a retry would not change. */}}
      backoffLimit: 0
      template: {{- include "botcanary.pod" . | nindent 8 }}
{{- end }}
