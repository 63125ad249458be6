"""Suggests the `reply` paths from one response, or from the events of one stream."""

import re
from collections.abc import Iterator
from typing import Any

from monitor.bots.fields import READERS
from monitor.config.values import Plain
from monitor.records.text import as_json_text

Place = tuple[str | int, ...]

SESSION_WORDS = ("conversation", "session", "thread", "chat")

_LIKELY_KEYS = ("reply", "answer", "response", "output", "outputtext", "delta", "text", "content")
_TEXT_KEYS = (
    *_LIKELY_KEYS,
    *("message", "token", "chunk", "completion", "result", "responses", "messages", "data"),
)
_STATUS_WORDS = ("ok", "success", "done", "completed")
_FAILURE_SIGNS = {"success": (False,), "ok": (False,), "status": ("error", "failed", "fail")}
_FIELD_KEYS = {
    "buttons": ("buttons", "quickreplies", "suggestions", "suggestedreplies"),
    "flow": ("flow", "currentflow", "activeflow", "topic"),
    "intent": ("intent", "intentname"),
    "handoff": ("handoff", "handover", "escalate", "escalated"),
    "data": ("slots", "variables", "parameters", "entities"),
    "tool_calls": ("toolcalls", "tools", "functioncalls"),
    "model": ("model", "modelname"),
    "fingerprint": ("systemfingerprint",),
    "version": ("version", "botversion"),
    "trace_id": ("traceid", "requestid"),
}
_KIND_KEYS = ("type", "event")
_MAX_NODES = 20_000


def folded(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower()


def last_key(place: Place) -> str:
    return next((step for step in reversed(place) if isinstance(step, str)), "")


def field_name(place: Place) -> str:
    """The last key, except that the `id` in a `conversation` is called `conversation_id`."""
    key, owner = last_key(place), last_key(place[:-1])
    is_session = folded(key) in ("id", "uuid") and folded(owner) in SESSION_WORDS
    return f"{owner}_{key}" if is_session else key


def nodes(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    yield place, value
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from nodes(item, (*place, step))


def leaves(value: Any) -> Iterator[tuple[Place, Any]]:
    return (each for each in nodes(value) if not isinstance(each[1], dict | list))


def path_to(place: Place, index: str = "*") -> str:
    def spelt(step: str | int) -> str:
        if isinstance(step, int):
            return f"[{index}]"
        is_name = step.isidentifier() and step.isascii()
        return f".{step}" if is_name else f"[{as_json_text(step)}]"

    return "$" + "".join(map(spelt, place))


def is_failure(response: Any) -> bool:
    """An error's wording must not be taken for the reply, or a broken bot would pass."""
    fields = response if isinstance(response, dict) else {}
    has_sign = any(fields.get(key) in signs for key, signs in _FAILURE_SIGNS.items())
    return has_sign or bool(fields.get("error") or fields.get("errors"))


def for_response(response: Any, message: str) -> dict[str, Any] | None:
    """The `reply`, or None if nothing looks like a text."""
    texts = [(at, value) for at, value in leaves(response) if isinstance(value, str) and value]
    said = [
        (at, text)
        for at, text in texts
        if text != message and (" " in text or not at or _holds_text(at, text))
    ]
    if not said:
        return None
    place = min(said, key=lambda each: _unlikeness(*each))[0]
    # A list that holds our message too is the whole conversation.
    is_history = any(path_to(at) == path_to(place) for at, value in texts if value == message)
    reply = {"text": path_to(place, "-1" if is_history else "*"), **_other_fields([response])}
    has_error = isinstance(response, dict) and "error" in response
    return reply | ({"error": "$.error"} if has_error else {})


def for_stream(events: list[Any]) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """The `reply`, and what `stream` needs besides its format."""
    pieces: dict[tuple[str, str, str], list[tuple[Place, str]]] = {}
    for event in events:
        for place, value in leaves(event) if event != {"data": "[DONE]"} else ():
            if isinstance(value, str) and value and folded(last_key(place)) in _TEXT_KEYS:
                pieces.setdefault((path_to(place), *_kind(event)), []).append((place, value))
    for each in [k for k in pieces if re.search("think|reason|tool|status", k[2], re.IGNORECASE)]:
        del pieces[each]
    if not pieces:
        return None
    path, key, kind = min(pieces, key=lambda k: (-len(pieces[k]), _unlikeness(*pieces[k][0])))
    reply = {"text": {"path": path, "when": {key: kind}} if key else path, **_other_fields(events)}
    end_key, end_kind = _kind(events[-1])
    if events[-1] == {"data": "[DONE]"}:
        return reply, {"until": "[DONE]"}
    if end_kind != kind and end_key:
        return reply, {"last": {end_key: end_kind}}
    return reply, {"last": {"done": Plain("true")}} if events[-1].get("done") is True else {}


def find_key(documents: list[Any], key: str) -> tuple[Place, Any] | None:
    """The place and value of the outermost text or number under a key like this one."""
    found = [
        (place, value)
        for document in documents
        for place, value in leaves(document)
        if value and folded(field_name(place)) == folded(key)
    ]
    return min(found, key=lambda each: len(each[0]), default=None)


def _kind(event: dict[str, Any]) -> tuple[str, str]:
    return next(((k, event[k]) for k in _KIND_KEYS if isinstance(event.get(k), str)), ("", ""))


def _holds_text(place: Place, text: str) -> bool:
    key = folded(last_key(place))
    return key in _LIKELY_KEYS or (key in _TEXT_KEYS and text.lower() not in _STATUS_WORDS)


def _unlikeness(place: Place, text: str) -> tuple[bool, bool, bool, int, int]:
    key = folded(last_key(place))
    rank = _TEXT_KEYS.index(key) if key in _TEXT_KEYS else len(_TEXT_KEYS)
    is_likely = key in _LIKELY_KEYS and text.lower() not in _STATUS_WORDS
    return key not in _TEXT_KEYS, not is_likely, " " not in text, rank, -len(text)


def _other_fields(documents: list[Any]) -> dict[str, str]:
    found = sorted((each for d in documents for each in nodes(d)), key=lambda each: len(each[0]))
    fields: dict[str, str] = {}
    for place, value in found[:_MAX_NODES]:
        key = folded(place[-1]) if place and isinstance(place[-1], str) else ""
        for name in (name for name, keys in _FIELD_KEYS.items() if key in keys):
            if isinstance(value, dict) and "name" in value and name in ("flow", "intent"):
                place, value = (*place, "name"), value["name"]
            try:
                READERS[name](value)
            except TypeError:
                continue
            fields.setdefault(name, path_to(place))
    return {name: fields[name] for name in _FIELD_KEYS if name in fields}
