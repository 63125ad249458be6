# A Dify chatbot, agent or chatflow.
type: http
url: "${BOT_URL:-https://api.dify.ai/v1}/chat-messages"
headers: {Authorization: "Bearer ${DIFY_API_KEY}"}
body:
  query: "{{ message }}"
  inputs: {}
  user: "{{ session_id }}"
  conversation_id: "{{ conversation_id }}"
  response_mode: streaming
  auto_generate_name: false
keep: {conversation_id: $.conversation_id}
stream: {format: sse, until: {event: message_end}}
reply:
  text:  # moderation replaces the answer; an agent may repeat its own in a closing `message`
    - {path: $.answer, when: {event: message_replace}}
    - {path: $.answer, when: {event: agent_message}}
    - {path: $.answer, when: {event: message}}
  tool_calls: {path: $, when: {event: agent_thought}}
  trace_id: $.message_id
# state:  # the conversation's variables as `data`; a New Agent app has none to ask for
#   url: "${BOT_URL:-https://api.dify.ai/v1}/conversations/{{ conversation_id }}/variables"
#   query: {user: "{{ session_id }}", limit: 100}
#   reply: {data: $.data}
close:
  method: DELETE
  url: "${BOT_URL:-https://api.dify.ai/v1}/conversations/{{ conversation_id }}"
  body: {user: "{{ session_id }}"}
