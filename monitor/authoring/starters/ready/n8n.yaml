# An n8n workflow with a Chat Trigger, streaming or not.
type: http
url: "${BOT_URL}"  # the trigger's chat URL, which is a secret
# basic_auth: {username: monitor, password: "${N8N_PASSWORD}"}
body: {action: sendMessage, sessionId: "{{ session_id }}", chatInput: "{{ message }}"}
stream: {format: jsonl, last: {type: [end, null]}}  # an unstreamed answer is one line, untyped
reply:
  text: [{path: $.content, when: {type: item}}, $.output, $.text]
  # tool_calls: $.intermediateSteps  # unstreamed, with "Return Intermediate Steps"
