# Alert rules for botcanary. Load this file once, however many installations there are: each
# installation is one `job`, of any name, and each of its replicas one `instance`.
groups:
  - name: botcanary-incidents
    rules:
      # The open cases that are not muted, as told by the replicas that reach the store. While
      # none does, the last count stands (for a day at most), so a restart resolves nothing.
      - record: botcanary:incident_cases:count
        expr: |
          count by (job, bot, suite, kind, severity) (
            group by (job, bot, suite, case, kind, severity) (
              (botcanary_incident_open unless botcanary_incident_silenced == 1)
              and on (job, instance) botcanary_store_up == 1
            )
          )
          or (
            (botcanary:incident_cases:count unless on (job) botcanary_store_up == 1)
            and on (job) present_over_time(botcanary_build_info[1d])
          )

      # One set of labels for each such suite. Labels are an alert's identity, so the first set
      # is kept to the end, whatever a replica says meanwhile.
      - record: botcanary:incident_suite:info
        expr: |
          (
            botcanary:incident_suite:info
            or on (job, bot, suite) topk by (job, bot, suite) (1,
              group without (instance, pod, node, severity) (botcanary_suite_info)
            )
            or on (job, bot, suite) group by (job, bot, suite) (botcanary:incident_cases:count)
          )
          and on (job, bot, suite) botcanary:incident_cases:count

      # A suite can be in incidents of several severities, and PromQL joins only many to one.
      - record: botcanary:incident_suite_severity:info
        expr: botcanary:incident_suite:info
        labels: {severity: critical}
      - record: botcanary:incident_suite_severity:info
        expr: botcanary:incident_suite:info
        labels: {severity: error}
      - record: botcanary:incident_suite_severity:info
        expr: botcanary:incident_suite:info
        labels: {severity: warning}
      - record: botcanary:incident_suite_severity:info
        expr: botcanary:incident_suite:info
        labels: {severity: info}

      # These three have no `for`, since botcanary has confirmed the incident.
      - alert: BotcanaryRegression
        expr: |
          botcanary:incident_suite_severity:info
          * on (job, bot, suite, severity) group_left (kind)
          botcanary:incident_cases:count{kind="regression"}
        annotations:
          summary: "{{ $labels.bot }}: {{ $value }} of the cases in {{ $labels.suite }} got worse"
          description: >-
            Fresh plays have confirmed it. `botcanary status` names the cases and what changed.
          runbook_url: "{{ $labels.runbook }}"
          page: &page >-
            {{ with printf "botcanary_page_info{job=%q}" $labels.job | query -}}
            {{ . | first | label "url" }}{{ end }}
          steps: docs/runbooks.md#botcanaryregression

      - alert: BotcanaryOutage
        expr: |
          sum without (suite, runbook) (
            botcanary:incident_suite_severity:info
            * on (job, bot, suite, severity) group_left (kind)
            botcanary:incident_cases:count{kind="outage"}
          )
        annotations:
          summary: "{{ $labels.bot }} does not answer properly, in {{ $value }} of its cases"
          description: Most plays end in errors. `botcanary show INCIDENT` gives the first one.
          page: *page
          steps: docs/runbooks.md#botcanaryoutage

      - alert: BotcanaryBlind
        expr: |
          sum without (suite, runbook) (
            botcanary:incident_suite_severity:info
            * on (job, bot, suite, severity) group_left (kind)
            botcanary:incident_cases:count{kind="blind"}
          )
        annotations:
          summary: "{{ $labels.bot }}: botcanary cannot tell how {{ $value }} of its cases do"
          description: The fault is on the monitor's side, and a regression would go unnoticed.
          page: *page
          steps: docs/runbooks.md#botcanaryblind

  - name: botcanary-monitor
    rules:
      # An installation that was seen within a day is named. After that, or if there never was
      # one, the alert has no `job`.
      - alert: BotcanaryAbsent
        expr: |
          (
            group by (job) (present_over_time(botcanary_build_info[1d]))
            unless on (job) botcanary_build_info
          )
          or on () absent(botcanary_build_info)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Prometheus gets no metrics from botcanary
          description: No replica answers, so no bot may be watched and no incident is reported.
          steps: docs/runbooks.md#botcanaryabsent

      - alert: BotcanaryStoreDown
        expr: max by (job) (botcanary_store_up) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: botcanary cannot use its store
          description: No suite is played and no notification is sent until it can.
          steps: docs/runbooks.md#botcanarystoredown

      - alert: BotcanaryReplicaCutOff
        expr: max by (job, instance) (botcanary_store_up) == 0 and on (job) botcanary_store_up == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The botcanary replica {{ $labels.instance }} cannot use the store"
          description: The other replicas can, and play its share of the suites.
          steps: docs/runbooks.md#botcanaryreplicacutoff

      # The due time lies ahead until a run is owed, so this holds on any schedule. It looks
      # back 3m, or a monitor that keeps crashing would reset both this `for` and those above.
      - alert: BotcanarySuiteOverdue
        expr: |
          time() - max by (job, bot, suite) (
            last_over_time(botcanary_suite_due_timestamp_seconds[3m])
            and on (job, instance) max_over_time(botcanary_store_up[3m]) == 1
          )
          > max by (job, bot, suite) (last_over_time(botcanary_suite_deadline_seconds[3m]))
        for: 5m
        labels: {severity: error}
        annotations:
          summary: "{{ $labels.bot }}: {{ $labels.suite }} is not being played"
          description: "A run was due {{ $value | humanizeDuration }} ago and has not finished."
          steps: docs/runbooks.md#botcanarysuiteoverdue

      - alert: BotcanaryReloadFailed
        expr: min by (job) (botcanary_config_last_reload_successful) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: botcanary has refused its new configuration
          description: The previous one keeps running, but the next start will fail.
          steps: docs/runbooks.md#botcanaryreloadfailed

      - alert: BotcanaryAlertsUndelivered
        expr: |
          time() - max by (job, receiver) (
            botcanary_notification_oldest_pending_timestamp_seconds
            and on (job, instance) botcanary_store_up == 1
          ) > 300
        for: 1m
        labels: {severity: error}
        annotations:
          summary: "botcanary cannot deliver to {{ $labels.receiver }}"
          description: "A notification has waited for {{ $value | humanizeDuration }}."
          steps: docs/runbooks.md#botcanaryalertsundelivered
