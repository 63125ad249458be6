{{- if not (or .Values.postgres.secret .Values.volume.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "botcanary.metadata" (list . "" dict) | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: {{ quote .Values.volume.size }}}
  {{- with .Values.volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}
