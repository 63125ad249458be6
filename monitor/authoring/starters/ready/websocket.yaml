# Any bot that exchanges JSON over a WebSocket.
type: websocket
url: "${BOT_URL:-ws://localhost:8000/chat}"
body: {session_id: "{{ session_id }}", message: "{{ message }}"}
# until: {type: done}  # the frame that ends a reply; without one, a second's silence does
reply:  # JSONPaths into each frame
  text: $.text
