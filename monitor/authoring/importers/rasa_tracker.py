"""A Rasa tracker. The state after each turn is rebuilt from its events, in the file's order."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from monitor.authoring.draft import Draft
from monitor.authoring.importers.recording import Recording
from monitor.records.plays import Button, ToolCall
from monitor.records.text import as_json_text, one_line

_NOT_TOOLS = ("action_listen", "action_session_start")
_HANDOFF_FLOW = "pattern_human_handoff"


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Named(_Part):
    name: str | None = None


class _Parse(_Part):
    intent: _Named | None = None


class _Button(_Part):
    title: str


class _Data(_Part):
    buttons: list[_Button] | None = None
    image: Any = None
    attachment: Any = None
    custom: Any = None


class _Event(_Named):
    event: str
    text: str | None = None
    value: Any = None
    flow_id: str | None = None
    parse_data: _Parse | None = None
    data: Any = None


class _Tracker(_Part):
    events: list[_Event]


def read_tracker(name: str, value: dict[str, Any], line: int | None) -> Draft:
    """Raises ValueError."""
    recording = Recording(name)
    flows: list[str] = []
    has_begun = False
    for event in _Tracker.model_validate(value).events:
        reply = recording.reply
        match event.event:
            case "user":
                has_begun = True
                recording.user(event.text or "", line)
                intent = event.parse_data and event.parse_data.intent
                recording.reply.intent = intent.name if intent else None
            case "bot":
                _read_message(event, recording, line)
            case "action" if event.name and event.name not in _NOT_TOOLS:
                reply.tool_calls.append(ToolCall(event.name))
            # A completed flow resets its slots; what it had collected is still this turn's news.
            case "slot" if event.name and event.value is not None:
                reply.data[event.name] = event.value
            case "active_loop" | "form":
                flows = [event.name] if event.name else []
            case "flow_started" if event.flow_id:
                reply.handoff |= event.flow_id == _HANDOFF_FLOW
                flows += [event.flow_id] * (not event.flow_id.startswith("pattern_"))
            case "flow_completed" | "flow_cancelled" if flows[-1:] == [event.flow_id]:
                flows.pop()
            case "session_started" | "restart" if has_begun:
                flows = []
                recording.skip(event.event, "a case is one session", line)
        recording.reply.flow = flows[-1] if flows else None
    return recording.draft()


def _read_message(event: _Event, recording: Recording, line: int | None) -> None:
    recording.bot(event.text or "", line)
    data = _Data.model_validate(event.data or {})
    recording.reply.buttons += [Button(button.title) for button in data.buttons or ()]
    for part in filter(None, (data.image, data.attachment, data.custom)):
        recording.skip(one_line(as_json_text(part)), "it is not text", line)
