{{- if not .Values.cron.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "botcanary.metadata" (list . "" dict) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if .Values.postgres.secret }}
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- else }}
    {{- /* A second daemon on the SQLite file would refuse to start. */}}
    type: Recreate
    {{- end }}
  selector:
    matchLabels: {{- include "botcanary.selector" . | nindent 6 }}
  template: {{- include "botcanary.pod" . | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "botcanary.metadata" (list . "" dict) | nindent 2 }}
spec:
  selector: {{- include "botcanary.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 9753, targetPort: http}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "botcanary.metadata" (list . "" dict) | nindent 2 }}
spec:
  maxUnavailable: 1
  {{- /* Or a database that is down would block every drain. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "botcanary.selector" . | nindent 6 }}
{{- end }}
{{- end }}
