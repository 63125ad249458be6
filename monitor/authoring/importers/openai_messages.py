"""OpenAI's messages, as Chat Completions, Responses and fine-tuning files have them."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from monitor.authoring.draft import Draft
from monitor.authoring.importers.recording import Recording
from monitor.authoring.importers.source import Speakers, unknown_speaker
from monitor.bots.fields import json_or_text, read_tool_calls
from monitor.records.plays import ToolCall
from monitor.records.text import as_json_text, as_text, one_line


class _Message(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, extra="allow")

    role: str = ""
    type: str = ""
    content: Any = None
    refusal: str | None = None
    tool_calls: list[dict[str, Any]] | None = None
    function_call: dict[str, Any] | None = None
    tool_call_id: str | None = None
    call_id: str | None = None
    output: Any = None


class _Conversation(BaseModel):
    messages: list[_Message]


def read_messages(name: str, value: dict[str, Any], line: int | None, speakers: Speakers) -> Draft:
    """Raises ValueError."""
    recording = Recording(name)
    if others := [key for key in value if key != "messages"]:
        recording.skip(", ".join(others), "a case has no place for these keys", line)
    calls: dict[str | None, ToolCall] = {}
    for n, message in enumerate(_Conversation.model_validate(value).messages, 1):
        role = speakers.role(message.role)
        text, attachments = _content(message.content)
        if role == "user":
            recording.user(text, line)
        elif role == "bot" or message.type == "function_call":
            recording.bot(text or message.refusal or "", line)
            for id, call in _calls(message, n):
                calls[id] = call
                recording.reply.tool_calls.append(call)
        elif message.role.lower() in ("tool", "function") or message.type == "function_call_output":
            result = json_or_text(text or message.output)
            if answered := calls.pop(message.tool_call_id or message.call_id, None):
                answered.result = result
            else:
                recording.skip(one_line(as_text(result)), "a tool result without its call", line)
        elif role or (message.type and not message.role):
            said = f"{message.role or message.type}: {text}"
            recording.skip(said, "it is neither the user's nor the bot's", line)
        else:
            why = unknown_speaker(message.role) if message.role else "`role` is missing"
            raise ValueError(f"message {n}: {why}")
        for attachment in attachments:
            recording.skip(one_line(as_json_text(attachment)), "it is not text", line)
    return recording.draft()


def _content(content: Any) -> tuple[str, list[Any]]:
    """The text, and the parts that are none."""
    texts, others = [], []
    for part in content if isinstance(content, list) else [content]:
        text = part.get("text") if isinstance(part, dict) else part
        if isinstance(text, str | int | float):
            texts.append(as_text(text))
        elif part is not None:
            others.append(part)
    return "\n".join(texts), others


def _calls(message: _Message, number: int) -> list[tuple[str | None, ToolCall]]:
    written = [*(message.tool_calls or ()), *filter(None, [message.function_call])]
    if message.type == "function_call":
        written.append({**(message.model_extra or {}), "id": message.call_id})
    try:
        calls = read_tool_calls(written)
    except TypeError as wanted:
        raise ValueError(f"message {number}: `tool_calls` is not {wanted}") from None
    ids = [None if each.get("id") is None else str(each["id"]) for each in written]
    return list(zip(ids, calls, strict=True))
