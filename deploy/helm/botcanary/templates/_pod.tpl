{{/* The pod of the Deployment and of the CronJob. */}}
{{- define "botcanary.pod" -}}
{{- $name := include "botcanary.name" . -}}
metadata:
  labels:
    {{- include "botcanary.selector" . | nindent 4 }}
    {{- with .Values.podLabels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  annotations:
    {{- /* A new monitor.yaml needs a new pod. Suites are reloaded in place. */}}
    checksum/config: {{ include "botcanary.config" . | sha256sum | quote }}
    {{- with .Values.podAnnotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  automountServiceAccountToken: false
  enableServiceLinks: false
  terminationGracePeriodSeconds: 60
  securityContext: {{- toYaml .Values.podSecurityContext | nindent 4 }}
  {{- range $key, $value := pick .Values "imagePullSecrets" "serviceAccountName" "nodeSelector" "tolerations" "affinity" }}
  {{- if $value }}
  {{ $key }}: {{- toYaml $value | nindent 4 }}
  {{- end }}
  {{- end }}
  {{- if .Values.cron.enabled }}
  restartPolicy: Never
  {{- else }}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "botcanary.selector" . | nindent 10 }}
  {{- end }}
  containers:
    - name: botcanary
      image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      {{- if .Values.cron.enabled }}
      args:
        - serve
        - --once
        {{- with .Values.cron.pushgateway }}
        - {{ printf "--pushgateway=%s/metrics/job/%s" (trimSuffix "/" .) (include "botcanary.job" $) | quote }}
        {{- end }}
      {{- else }}
      args: [serve]
      ports:
        - {name: http, containerPort: 9753}
      startupProbe:
        httpGet: {path: /healthz, port: http}
        periodSeconds: 2
        timeoutSeconds: 5
        failureThreshold: 150
      {{- /* Not /readyz: a restart does not bring the store back. */}}
      livenessProbe:
        httpGet: {path: /healthz, port: http}
        timeoutSeconds: 5
      readinessProbe:
        httpGet: {path: /readyz, port: http}
        timeoutSeconds: 5
      {{- end }}
      env:
        - {name: BOTCANARY_CONFIG, value: /etc/botcanary/monitor.yaml}
        {{- with .Values.postgres.secret }}
        - name: POSTGRES_URL
          valueFrom:
            secretKeyRef: {name: {{ quote . }}, key: {{ quote $.Values.postgres.key }}}
        {{- end }}
        {{- with .Values.env }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.secret }}
      envFrom:
        - secretRef: {name: {{ quote . }}}
      {{- end }}
      resources: {{- toYaml .Values.resources | nindent 8 }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: config, mountPath: /etc/botcanary/monitor.yaml, subPath: monitor.yaml, readOnly: true}
        - {name: suites, mountPath: /etc/botcanary/suites, readOnly: true}
        - {name: tmp, mountPath: /tmp}
        {{- if .Values.secret }}
        - {name: secrets, mountPath: /etc/botcanary/secrets, readOnly: true}
        {{- end }}
        {{- if not .Values.postgres.secret }}
        - {name: store, mountPath: /var/lib/botcanary}
        {{- end }}
        {{- with .Values.extraVolumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  volumes:
    - name: config
      configMap: {name: {{ $name }}-config}
    - name: suites
      configMap: {name: {{ .Values.suitesConfigMap | default (print $name "-suites") | quote }}}
    - name: tmp
      emptyDir: {}
    {{- with .Values.secret }}
    - name: secrets
      secret: {secretName: {{ quote . }}}
    {{- end }}
    {{- if not .Values.postgres.secret }}
    - name: store
      persistentVolumeClaim: {claimName: {{ .Values.volume.existingClaim | default $name | quote }}}
    {{- end }}
    {{- with .Values.extraVolumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
