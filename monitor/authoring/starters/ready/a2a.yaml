# An A2A agent, over JSON-RPC.
type: a2a
url: "${BOT_URL:-http://localhost:8000/}"  # as in /.well-known/agent-card.json
version: "1.0"  # or "0.3"
