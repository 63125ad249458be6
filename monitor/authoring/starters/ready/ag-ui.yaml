# An AG-UI agent, as CopilotKit, Pydantic AI and others serve it.
type: ag-ui
url: "${BOT_URL:-http://localhost:8000/}"
