"""The monitor.yaml that watches the demo bot."""

from pathlib import Path
from typing import Any

# In a checkout this is a link to suites/; a wheel holds the files themselves.
_SUITES = Path(__file__).with_name("suites").resolve()
PLAIN_SUITES = sorted(_SUITES.glob("*.yaml"))
LLM_SUITES = sorted(_SUITES.glob("with-llm/*.yaml"))


def demo_settings(url: str, suites: list[Path] = PLAIN_SUITES) -> dict[str, Any]:
    """The `bots`, `backends` and `suites` for the demo bot at `url`, ready to dump as YAML."""
    bot = {
        "type": "http",
        "url": f"{url}/chat",
        "body": {"session_id": "{{ session_id }}", "message": "{{ message }}"},
        "reply": {
            "text": "$.reply",
            "flow": "$.flow",
            "intent": "$.intent",
            "data": "$.slots",
            "tool_calls": "$.tool_calls",
            "buttons": "$.buttons",
            "handoff": "$.handoff",
            "model": "$.model",
            "version": "$.version",
            "trace_id": "$.trace_id",
        },
    }
    return {
        "bots": {"support": bot},
        "backends": {"shop": {"url": url}},
        "suites": [str(path) for path in suites],
    }
