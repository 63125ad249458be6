# A Cognigy REST endpoint.
type: http
url: "${BOT_URL}"  # the endpoint's URL, which is a secret
body: {userId: "{{ session_id }}", sessionId: "{{ session_id }}", text: "{{ message }}", data: {}}
press: {userId: "{{ session_id }}", sessionId: "{{ session_id }}", text: "{{ payload }}", data: {}}
reply:
  text:
    - $.outputStack[*].text
    - $.outputStack[*].data._cognigy._default[*].text
  buttons: $.outputStack[*].data._cognigy._default[*]['quickReplies', 'buttons']
  data: $.outputStack[*].data  # what the flow puts there
