# For `promtool test rules`. A value is a minute.
rule_files: [../../deploy/prometheus/rules.yml]
evaluation_interval: 1m

tests:
  - name: a regression is one alert from any number of replicas, with the suite's labels
    interval: 1m
    input_series:
      - {series: 'botcanary_build_info{job="j",instance="a"}', values: 1x9}
      - {series: 'botcanary_page_info{job="i",instance="c",url="https://other"}', values: 1x9}
      - {series: 'botcanary_page_info{job="j",instance="a",url="https://canary"}', values: 1x9}
      - {series: 'botcanary_store_up{job="j",instance="a"}', values: 1x9}
      - {series: 'botcanary_store_up{job="j",instance="b"}', values: 1x9}
      - series: 'botcanary_suite_info{job="j",instance="a",pod="a",bot="shop",suite="s",severity="error",runbook="https://wiki",team="x"}'
        values: 1x9
      - series: 'botcanary_suite_info{job="j",instance="b",pod="b",bot="shop",suite="s",severity="error",runbook="https://wiki",team="x"}'
        values: 1x9
      - series: 'botcanary_incident_open{job="j",instance="a",bot="shop",suite="s",case="one",kind="regression",severity="error"}'
        values: _ 1 1 stale
      - series: 'botcanary_incident_open{job="j",instance="b",bot="shop",suite="s",case="one",kind="regression",severity="error"}'
        values: _ 1 1 stale
      - series: 'botcanary_incident_open{job="j",instance="b",bot="shop",suite="s",case="two",kind="regression",severity="error"}'
        values: _ 1 1 stale
    alert_rule_test:
      - {alertname: BotcanaryRegression, eval_time: 0m}
      - alertname: BotcanaryRegression
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: j, bot: shop, suite: s, kind: regression, severity: error, team: x, runbook: "https://wiki"}
            exp_annotations:
              summary: "shop: 2 of the cases in s got worse"
              description: Fresh plays have confirmed it. `botcanary status` names the cases and what changed.
              runbook_url: https://wiki
              page: https://canary
              steps: docs/runbooks.md#botcanaryregression
      - {alertname: BotcanaryOutage, eval_time: 1m}
      - {alertname: BotcanaryBlind, eval_time: 1m}
      - {alertname: BotcanaryRegression, eval_time: 3m}
    promql_expr_test:
      - {expr: "sum(botcanary:incident_cases:count)", eval_time: 1m, exp_samples: [{value: 2}]}
      - {expr: "count(botcanary:incident_suite:info)", eval_time: 1m, exp_samples: [{value: 1}]}
      - {expr: "count(botcanary:incident_suite_severity:info)", eval_time: 1m, exp_samples: [{value: 4}]}
      - {expr: '{__name__=~"botcanary:.*"}', eval_time: 3m}

  - name: a silence mutes its own cases, until it ends; a critical case has its own alert
    interval: 1m
    input_series:
      - {series: 'botcanary_store_up{job="j",instance="a"}', values: 1x9}
      - {series: 'botcanary_suite_info{job="j",instance="a",bot="shop",suite="s",severity="info"}', values: 1x9}
      - series: 'botcanary_incident_open{job="j",instance="a",bot="shop",suite="s",case="one",kind="regression",severity="info"}'
        values: 1x9
      - series: 'botcanary_incident_silenced{job="j",instance="a",bot="shop",suite="s",case="one",kind="regression",severity="info"}'
        values: 1 1 0
      - series: 'botcanary_incident_open{job="j",instance="a",bot="shop",suite="s",case="leak",kind="regression",severity="critical"}'
        values: 1x9
      - series: 'botcanary_incident_silenced{job="j",instance="a",bot="shop",suite="s",case="leak",kind="regression",severity="critical"}'
        values: 1 0 0
    promql_expr_test:
      - {expr: &severities 'count by (severity) (ALERTS{kind="regression"})', eval_time: 0m}
      - {expr: *severities, eval_time: 1m, exp_samples: [{labels: '{severity="critical"}', value: 1}]}
      - expr: *severities
        eval_time: 2m
        exp_samples: [{labels: '{severity="critical"}', value: 1}, {labels: '{severity="info"}', value: 1}]

  - name: an outage or a blind spot is one alert for all suites
    interval: 1m
    input_series:
      - {series: 'botcanary_store_up{job="j",instance="a"}', values: 1x9}
      - {series: 'botcanary_suite_info{job="j",instance="a",bot="shop",suite="s",severity="error",runbook="r"}', values: 1x9}
      - {series: 'botcanary_suite_info{job="j",instance="a",bot="shop",suite="t",severity="error"}', values: 1x9}
      - series: 'botcanary_incident_open{job="j",instance="a",bot="shop",suite="s",case="c",kind="outage",severity="error"}'
        values: 1 stale
      - series: 'botcanary_incident_open{job="j",instance="a",bot="shop",suite="t",case="c",kind="outage",severity="error"}'
        values: 1 stale
      - series: 'botcanary_incident_open{job="j",instance="a",bot="shop",suite="s",case="c",kind="blind",severity="warning"}'
        values: _ 1 1
      - series: 'botcanary_incident_silenced{job="j",instance="a",bot="shop",suite="s",case="c",kind="blind",severity="warning"}'
        values: _ 0 1
    alert_rule_test:
      - alertname: BotcanaryOutage
        eval_time: 0m
        exp_alerts:
          - exp_labels: {job: j, bot: shop, kind: outage, severity: error}
            exp_annotations:
              summary: shop does not answer properly, in 2 of its cases
              description: Most plays end in errors. `botcanary show INCIDENT` gives the first one.
              page: ""
              steps: docs/runbooks.md#botcanaryoutage
      - {alertname: BotcanaryOutage, eval_time: 1m}
      - alertname: BotcanaryBlind
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: j, bot: shop, kind: blind, severity: warning}
            exp_annotations:
              summary: "shop: botcanary cannot tell how 1 of its cases do"
              description: The fault is on the monitor's side, and a regression would go unnoticed.
              page: ""
              steps: docs/runbooks.md#botcanaryblind
      - {alertname: BotcanaryBlind, eval_time: 2m}

  - name: neither the monitor's death, nor a lost store, nor new labels resolve an incident
    interval: 1m
    input_series:
      - {series: 'botcanary_build_info{job="j",instance="old"}', values: 1 stale}
      - {series: 'botcanary_store_up{job="j",instance="old"}', values: 1 stale}
      - {series: 'botcanary_suite_info{job="j",instance="old",bot="shop",suite="s",team="x"}', values: 1 stale}
      - series: 'botcanary_incident_open{job="j",instance="old",bot="shop",suite="s",case="c",kind="regression",severity="error"}'
        values: 1 stale
      - {series: 'botcanary_build_info{job="j",instance="new"}', values: _x20 1x9}
      - {series: 'botcanary_store_up{job="j",instance="new"}', values: _x20 0 0 1x7}
      - {series: 'botcanary_suite_info{job="j",instance="new",bot="shop",suite="s",team="y"}', values: _x22 1x7}
      - series: 'botcanary_incident_open{job="j",instance="new",bot="shop",suite="s",case="c",kind="regression",severity="error"}'
        values: _x22 1 1 stale
    promql_expr_test:
      - expr: sum by (team) (count_over_time(ALERTS{kind="regression"}[1h]))
        eval_time: 29m
        exp_samples: [{labels: '{team="x"}', value: 24}]

  - name: a replica that is cut off warns, and what it last read holds no alert open
    interval: 1m
    input_series:
      - {series: 'botcanary_build_info{job="j",instance="a"}', values: 1x20}
      - {series: 'botcanary_store_up{job="j",instance="a"}', values: 1x20}
      - {series: 'botcanary_store_up{job="j",instance="b"}', values: 0x20}
      - series: 'botcanary_incident_open{job="j",instance="b",bot="shop",suite="s",case="c",kind="regression",severity="error"}'
        values: 1x20
      - {series: 'botcanary_suite_due_timestamp_seconds{job="j",instance="a",bot="shop",suite="s"}', values: 0+60x20}
      - {series: 'botcanary_suite_due_timestamp_seconds{job="j",instance="b",bot="shop",suite="s"}', values: 0x20}
      - {series: 'botcanary_suite_due_timestamp_seconds{job="j",instance="b",bot="shop",suite="removed"}', values: 0x20}
      - {series: 'botcanary_suite_deadline_seconds{job="j",instance="a",bot="shop",suite="s"}', values: 300x20}
      - {series: 'botcanary_suite_deadline_seconds{job="j",instance="b",bot="shop",suite="removed"}', values: 300x20}
      - {series: 'botcanary_notification_oldest_pending_timestamp_seconds{job="j",instance="b",receiver="r"}', values: 0x20}
    alert_rule_test:
      - {alertname: BotcanaryReplicaCutOff, eval_time: 9m}
      - alertname: BotcanaryReplicaCutOff
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: j, instance: b, severity: warning}
            exp_annotations:
              summary: The botcanary replica b cannot use the store
              description: The other replicas can, and play its share of the suites.
              steps: docs/runbooks.md#botcanaryreplicacutoff
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 20m, exp_samples: [{value: 1}]}

  - name: a store that is down is one alert, not one for each suite and replica
    interval: 1m
    input_series:
      - {series: 'botcanary_build_info{job="j",instance="a"}', values: 1x20}
      - {series: 'botcanary_store_up{job="j",instance="a"}', values: 0x20}
      - {series: 'botcanary_store_up{job="j",instance="b"}', values: 0x20}
      - {series: 'botcanary_suite_due_timestamp_seconds{job="j",instance="a",bot="shop",suite="s"}', values: 0x20}
      - {series: 'botcanary_suite_deadline_seconds{job="j",instance="a",bot="shop",suite="s"}', values: 300x20}
    alert_rule_test:
      - {alertname: BotcanaryStoreDown, eval_time: 2m}
      - alertname: BotcanaryStoreDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: j, severity: critical}
            exp_annotations:
              summary: botcanary cannot use its store
              description: No suite is played and no notification is sent until it can.
              steps: docs/runbooks.md#botcanarystoredown
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 20m, exp_samples: [{value: 1}]}

  - name: an installation is absent when its last replica is, whatever other installations do
    interval: 1m
    input_series:
      - {series: 'botcanary_build_info{job="j",instance="a"}', values: 1 stale}
      - {series: 'botcanary_build_info{job="j",instance="b"}', values: 1x4 stale}
      - {series: 'botcanary_build_info{job="other",instance="c"}', values: 1x20}
    alert_rule_test:
      - {alertname: BotcanaryAbsent, eval_time: 7m}
      - alertname: BotcanaryAbsent
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: j, severity: critical}
            exp_annotations: &absent
              summary: Prometheus gets no metrics from botcanary
              description: No replica answers, so no bot may be watched and no incident is reported.
              steps: docs/runbooks.md#botcanaryabsent

  - name: a monitor that was never scraped is absent
    alert_rule_test:
      - alertname: BotcanaryAbsent
        eval_time: 3m
        exp_alerts: [{exp_labels: {severity: critical}, exp_annotations: *absent}]

  - name: when cron stops, the pushed metrics stay and its suite is overdue; a daily one is not
    interval: 1m
    input_series:
      - {series: 'botcanary_store_up{job="j"}', values: 1x20}
      - {series: 'botcanary_suite_due_timestamp_seconds{job="j",bot="shop",suite="s"}', values: 0x20}
      - {series: 'botcanary_suite_deadline_seconds{job="j",bot="shop",suite="s"}', values: 300x20}
      - {series: 'botcanary_suite_due_timestamp_seconds{job="j",bot="shop",suite="daily"}', values: 86400x20}
      - {series: 'botcanary_suite_deadline_seconds{job="j",bot="shop",suite="daily"}', values: 300x20}
    alert_rule_test:
      - {alertname: BotcanarySuiteOverdue, eval_time: 10m}
      - alertname: BotcanarySuiteOverdue
        eval_time: 11m
        exp_alerts:
          - exp_labels: {job: j, bot: shop, suite: s, severity: error}
            exp_annotations:
              summary: "shop: s is not being played"
              description: A run was due 11m 0s ago and has not finished.
              steps: docs/runbooks.md#botcanarysuiteoverdue

  - name: a monitor that keeps crashing is never absent for long, but overdue; a dead one is only absent
    interval: 1m
    input_series:
      - {series: 'botcanary_build_info{job="crashing"}', values: &often 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1}
      - {series: 'botcanary_store_up{job="crashing"}', values: *often}
      - {series: 'botcanary_suite_due_timestamp_seconds{job="crashing",bot="shop",suite="s"}', values: *often}
      - {series: 'botcanary_suite_deadline_seconds{job="crashing",bot="shop",suite="s"}', values: *often}
      - {series: 'botcanary_build_info{job="dead"}', values: &once 1 stale}
      - {series: 'botcanary_store_up{job="dead"}', values: *once}
      - {series: 'botcanary_suite_due_timestamp_seconds{job="dead",bot="shop",suite="s"}', values: *once}
      - {series: 'botcanary_suite_deadline_seconds{job="dead",bot="shop",suite="s"}', values: *once}
    promql_expr_test:
      - expr: group by (alertname, job) (last_over_time(ALERTS{alertstate="firing"}[1h]))
        eval_time: 14m
        exp_samples:
          - {labels: '{alertname="BotcanarySuiteOverdue", job="crashing"}', value: 1}
          - {labels: '{alertname="BotcanaryAbsent", job="dead"}', value: 1}

  - name: a reload that failed on any replica warns
    interval: 1m
    input_series:
      - {series: 'botcanary_config_last_reload_successful{job="j",instance="a"}', values: 1x9}
      - {series: 'botcanary_config_last_reload_successful{job="j",instance="b"}', values: 0x5 1}
    alert_rule_test:
      - {alertname: BotcanaryReloadFailed, eval_time: 4m}
      - alertname: BotcanaryReloadFailed
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: j, severity: warning}
            exp_annotations:
              summary: botcanary has refused its new configuration
              description: The previous one keeps running, but the next start will fail.
              steps: docs/runbooks.md#botcanaryreloadfailed
      - {alertname: BotcanaryReloadFailed, eval_time: 6m}

  - name: a notification that waits alerts, and a queue that moves does not
    interval: 1m
    input_series:
      - {series: 'botcanary_store_up{job="j",instance="a"}', values: 1x9}
      - {series: 'botcanary_notification_oldest_pending_timestamp_seconds{job="j",instance="a",receiver="dead"}', values: 0x7 stale}
      - {series: 'botcanary_notification_oldest_pending_timestamp_seconds{job="j",instance="a",receiver="busy"}', values: 0+60x9}
    alert_rule_test:
      - {alertname: BotcanaryAlertsUndelivered, eval_time: 6m}
      - alertname: BotcanaryAlertsUndelivered
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: j, receiver: dead, severity: error}
            exp_annotations:
              summary: botcanary cannot deliver to dead
              description: A notification has waited for 7m 0s.
              steps: docs/runbooks.md#botcanaryalertsundelivered
      - {alertname: BotcanaryAlertsUndelivered, eval_time: 8m}
