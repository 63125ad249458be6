# A Voiceflow agent.
type: http
headers: {Authorization: "{{ session_key }}"}
open:
  - url: "${BOT_URL:-https://general-runtime.voiceflow.com}/v4/project/${VOICEFLOW_PROJECT_ID}/session"
    headers: {Authorization: "${VOICEFLOW_API_KEY}"}
    body: {userID: "{{ session_id }}"}
    keep: {session_key: $.sessionKey}
  - url: "${BOT_URL:-https://general-runtime.voiceflow.com}/v4/interact"
    body: {action: {type: launch}}
    greeting: true
url: "${BOT_URL:-https://general-runtime.voiceflow.com}/v4/interact"
body: {action: {type: text, payload: "{{ message }}"}}
press: {action: "{{ payload }}"}
reply:
  text: $.traces[?@.type == 'text' || @.type == 'speak'].payload.message
  buttons: $.traces[?@.type == 'choice'].payload.buttons
