{{/* A CronJob's name may have 52 characters. */}}
{{- define "botcanary.name" -}}
{{- ternary .Release.Name (print .Release.Name "-botcanary") (contains "botcanary" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{/* Prometheus's `job`, by which the rules and the dashboard tell installations apart. */}}
{{- define "botcanary.job" -}}
{{ .Release.Namespace }}.{{ include "botcanary.name" . }}
{{- end }}

{{- define "botcanary.selector" -}}
app.kubernetes.io/name: botcanary
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root context, the end of the object's name, and further labels. */}}
{{- define "botcanary.metadata" -}}
{{- $root := index . 0 -}}
name: {{ include "botcanary.name" $root }}{{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "botcanary.selector" $root | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
  {{- with index . 2 }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
