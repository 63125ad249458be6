"""Reads the values of a JSON response as the fields of a Reply. A wrong type raises TypeError."""

from collections.abc import Callable
from typing import Any

from monitor.net.response import parse_json
from monitor.records.outcomes import PlayError
from monitor.records.plays import Button, ToolCall
from monitor.records.text import one_line

_TYPE_NAMES = {str: "text", bool: "boolean", int: "number", float: "number", type(None): "null"}


def read_text(value: Any) -> str:
    parts = _flat(value)
    if not all(isinstance(part, str) for part in parts):
        raise TypeError("text")
    return "\n".join(part for part in parts if part)


def read_name(value: Any) -> str | None:
    """Of several, the last is the present one."""
    name = (_flat(value) or [""])[-1]
    if isinstance(name, dict | bool):
        raise TypeError("a name")
    return str(name) or None


def read_flag(value: Any) -> bool:
    return any(item and str(item).lower() not in ("false", "no", "0") for item in _flat(value))


def read_data(value: Any) -> dict[str, Any]:
    parts = _flat(value)
    if not all(isinstance(part, dict) for part in parts):
        raise TypeError("an object")
    return {name: item for part in parts for name, item in part.items()}


def read_buttons(value: Any) -> list[Button]:
    return [_button(item) for item in _flat(value)]


def read_tool_calls(value: Any) -> list[ToolCall]:
    return [_tool_call(item) for item in _flat(value)]


READERS: dict[str, Callable[[Any], Any]] = {
    "text": read_text,
    "buttons": read_buttons,
    "flow": read_name,
    "intent": read_name,
    "handoff": read_flag,
    "data": read_data,
    "tool_calls": read_tool_calls,
    "model": read_name,
    "fingerprint": read_name,
    "version": read_name,
    "trace_id": read_name,
}


def json_or_text(value: Any) -> Any:
    """Tool arguments and results often come as JSON inside a string."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return parse_json(value)
        except PlayError:
            pass
    return value


def shape_of(value: Any, depth: int = 3) -> str:
    """Keys and types without values, such as `{answer: text, slots: {...}}`."""
    if isinstance(value, dict):
        if not depth:
            return "{...}"
        # A key with digits or spaces may be data, such as a customer's number.
        shown = [
            f"{one_line(key, 40) if key.replace('_', '').replace('-', '').isalpha() else '*'}: "
            f"{shape_of(value[key], depth - 1)}"
            for key in list(value)[:12]
        ]
        return "{" + ", ".join(shown + ["..."] * (len(value) > 12)) + "}"
    if isinstance(value, list):
        return f"[{shape_of(value[0], depth) if value else ''}]"
    return _TYPE_NAMES[type(value)]


def _flat(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [item for part in value for item in _flat(part)]
    return [] if value is None or value == "" else [value]


def _first(item: dict[str, Any], *keys: str) -> Any:
    return next((item[key] for key in keys if item.get(key) is not None), None)


def _button(item: Any) -> Button:
    if isinstance(item, str):
        return Button(item)
    title = _first(item, "title", "label", "text", "name") if isinstance(item, dict) else None
    if not isinstance(title, str):
        raise TypeError("a list of buttons with a title each")
    return Button(title, _first(item, "payload", "value", "request"))


def _tool_call(item: Any) -> ToolCall:
    if isinstance(item, str):
        return ToolCall(item)
    call = item.get("function", item) if isinstance(item, dict) else None
    name = _first(call, "name", "tool") if isinstance(call, dict) else None
    if not isinstance(call, dict) or not isinstance(name, str):
        raise TypeError("a list of calls with a name each")
    return ToolCall(
        name,
        json_or_text(_first(call, "arguments", "args", "input", "parameters")),
        json_or_text(_first(item, "result", "output")),
    )
