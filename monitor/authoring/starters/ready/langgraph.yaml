# A graph on a LangGraph server, with `messages` in its state.
type: http
# headers: {x-api-key: "${LANGSMITH_API_KEY}"}
open:
  url: "${BOT_URL:-http://localhost:2024}/threads"
  body: {}
  keep: {thread_id: $.thread_id}
url: "${BOT_URL:-http://localhost:2024}/threads/{{ thread_id }}/runs/wait"
body:
  assistant_id: agent  # the graph's name in langgraph.json
  input: {messages: [{role: user, content: "{{ message }}"}]}
reply:
  error: $.__error__
  skip_history: {path: $.messages, after: {type: human}}
  text:  # an interrupt's question, or else the answer, in blocks or as one text
    - $.__interrupt__[?@.value >= ''].value
    - $.messages[?@.type == 'ai' && !@.tool_calls[0]].content[?@.type == 'text'].text
    - $.messages[?@.type == 'ai' && !@.tool_calls[0]].content
  tool_calls: $.messages[?@.tool_calls || @.tool_call_id]
  data: $
  model: $.messages[*].response_metadata.model_name
close:
  method: DELETE
  url: "${BOT_URL:-http://localhost:2024}/threads/{{ thread_id }}"
