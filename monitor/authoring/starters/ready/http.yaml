# Any bot that takes a message over HTTP and answers with JSON.
type: http
url: "${BOT_URL:-http://localhost:8000/chat}"
# headers: {Authorization: "Bearer ${BOT_TOKEN}"}
body: {session_id: "{{ session_id }}", message: "{{ message }}"}
reply:  # JSONPaths into the response
  text: $.reply
  # flow: $.flow
  # data: $.slots
  # tool_calls: $.tool_calls
