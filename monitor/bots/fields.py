"""Reads the values of a JSON response as the fields of a Reply. A wrong type raises TypeError."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from monitor.net.response import parse_json
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Button, ToolCall
from monitor.records.text import one_line

# What reading JSON of another shape raises.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError)
_TYPE_NAMES = {str: "text", bool: "boolean", int: "number", float: "number", type(None): "null"}
_WORDS_FOR_NO = ("false", "no", "0", "none", "null", "off")
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters", "params", "tool_input", "toolInput")


def read_text(value: Any) -> str:
    if isinstance(value, str):
        return value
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
    if isinstance(value, dict | list):
        return any(map(read_flag, value.values() if isinstance(value, dict) else value))
    return bool(value) and str(value).lower() not in _WORDS_FOR_NO


def read_data(value: Any) -> dict[str, Any]:
    parts = _flat(value)
    if not all(isinstance(part, dict) for part in parts):
        raise TypeError("an object")
    if isinstance(value, list) and all({"name", "value"} <= part.keys() for part in parts):
        return {str(part["name"]): part["value"] for part in parts}
    return {name: item for part in parts for name, item in part.items()}


def read_buttons(value: Any) -> list[Button]:
    return [_button(item) for item in _flat(value)]


def read_tool_calls(value: Any) -> list[ToolCall]:
    """From calls, or from messages that hold calls and results. Some APIs give all calls one id."""
    calls: list[ToolCall] = []
    unanswered: defaultdict[str, deque[ToolCall]] = defaultdict(deque)
    for item in _calls_and_results(value):
        if isinstance(item, str):
            calls.append(ToolCall(item))
        elif not isinstance(item, dict):
            raise TypeError("a list of calls with a name each")
        elif item.get("role", item.get("type")) == "tool" and "tool_call_id" in item:
            if waiting := unanswered[str(item["tool_call_id"])]:
                waiting.popleft().result = json_or_text(item.get("content"))
        else:
            made = _tool_calls(item)
            calls += made
            unanswered[str(item.get("id"))] += made
    return calls


def latest_calls(of_each_event: list[Any]) -> list[Any]:
    """A call that a later event repeats, by id and name, is the same call brought up to date."""
    latest: dict[object, Any] = {}
    for value in of_each_event:
        in_this_event: Counter[object] = Counter()
        for item in _calls_and_results(value):
            if isinstance(item, dict) and item.get("id"):
                identity = str(item["id"]), str(_first(_call_in(item), "name", "tool"))
                in_this_event[identity] += 1
                latest[identity, in_this_event[identity]] = item
            else:
                latest[len(latest)] = item
    return list(latest.values())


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


@contextmanager
def expecting(protocol: str, received: Any) -> Iterator[None]:
    """For reading JSON of a known shape. Another shape is the bot's error, not our fault."""
    try:
        yield
    except MALFORMED:
        detail = f"this is not what {protocol} answers; received {shape_of(received)}"
        raise PlayError(Reason.REPLY_SHAPE, detail) from None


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
        return "{" + ", ".join(shown) + (", ...}" if len(value) > 12 else "}")
    if isinstance(value, list):
        return f"[{shape_of(value[0], depth) if value else ''}]"
    return _TYPE_NAMES[type(value)]


def _flat(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [item for part in value for item in _flat(part)]
    return [] if value in (None, "", {}) else [value]


def _first(item: dict[str, Any], *keys: str) -> Any:
    return next((item[key] for key in keys if item.get(key) is not None), None)


def _button(item: Any) -> Button:
    button = item if isinstance(item, dict) else {"title": item}
    title = _first(button, "title", "label", "text", "name")
    if type(title) not in (str, int, float):  # a rating's buttons may be numbers
        raise TypeError("a list of buttons with a title each")
    return Button(str(title), _first(button, "payload", "value", "request"))


def _calls_and_results(value: Any) -> Iterator[Any]:
    for each in _flat(value):
        yield from _flat(each.get("tool_calls", each) if isinstance(each, dict) else each)


def _call_in(item: dict[str, Any]) -> dict[str, Any]:
    return next((item[k] for k in ("function", "action") if isinstance(item.get(k), dict)), item)


def _tool_calls(item: dict[str, Any]) -> list[ToolCall]:
    call = _call_in(item)
    name = _first(call, "name", "tool")
    if not isinstance(name, str):
        raise TypeError("a list of calls with a name each")
    args = json_or_text(_first(call, *_ARGUMENT_KEYS))
    result = json_or_text(_first(item, "result", "output", "observation"))
    if "tool_input" not in call:
        return [ToolCall(name, args, result)]

    # An agent's step lists its tools as `a;b`, and keys the inputs and results by tool.
    def of(tool: str, value: Any) -> Any:
        return json_or_text(value.get(tool, value)) if isinstance(value, dict) else value

    return [ToolCall(tool, of(tool, args), of(tool, result)) for tool in name.split(";") if tool]
