{{- if not .Values.image.repository }}
{{- fail "set image.repository: there is no published image, so build deploy/Dockerfile and push it" }}
{{- end }}

{{- if not .Values.config }}
{{- fail "set config to the text of monitor.yaml: --set-file config=monitor.yaml" }}
{{- end }}

{{- range list "listen" "storage" }}
{{- if hasKey (fromYaml $.Values.config) . }}
{{- fail (printf "remove `%s` from config: the chart sets it" .) }}
{{- end }}
{{- end }}

{{- if eq (empty .Values.suites) (empty .Values.suitesConfigMap) }}
{{- fail "set either suites or suitesConfigMap" }}
{{- end }}

{{- if and (gt (int .Values.replicas) 1) (not .Values.postgres.secret) }}
{{- fail "several replicas need postgres.secret: a SQLite file takes one daemon" }}
{{- end }}

{{- if and .Values.cron.enabled (or .Values.serviceMonitor.enabled (ne (int .Values.replicas) 1)) }}
{{- fail "with cron.enabled there is no daemon, so replicas and serviceMonitor do not apply; set cron.pushgateway for metrics" }}
{{- end }}
