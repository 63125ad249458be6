# Routes for the alerts of rules.yml. The receivers are empty: add your pager and your chat.
route:
  receiver: chat
  # Without `suite`, so that a regression across several suites is one page.
  group_by: [alertname, job, bot, severity]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 4h
  routes:
    - matchers: ['severity =~ "critical|error"']
      receiver: pager

receivers:
  - name: pager
    # pagerduty_configs: [{routing_key_file: /etc/alertmanager/pagerduty-key}]
  - name: chat
    # slack_configs: [{api_url_file: /etc/alertmanager/slack-url, send_resolved: true}]
