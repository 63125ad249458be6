# To watch your own bot, replace `bots`, `backends` and `suites`.
# There are no `alerts`, since Prometheus and Alertmanager do the paging here.
bots:
  support:
    type: http
    url: http://demo-bot:9754/chat
    body: {session_id: "{{ session_id }}", message: "{{ message }}"}
    reply:
      text: $.reply
      flow: $.flow
      intent: $.intent
      data: $.slots
      tool_calls: $.tool_calls
      buttons: $.buttons
      handoff: $.handoff
      model: $.model
      version: $.version
      trace_id: $.trace_id
backends:
  shop: {url: "http://demo-bot:9754"}
suites: [/srv/suites/*.yaml]

listen: 0.0.0.0:9753
operator_token: ${OPERATOR_TOKEN}
storage: /var/lib/botcanary/botcanary.db
