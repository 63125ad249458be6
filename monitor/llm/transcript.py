"""A conversation as an LLM is shown it: JSON, so that nothing said in it can pass for our words."""

from collections.abc import Sequence
from typing import Any

import orjson

from monitor.records.plays import Exchange, Reply


def transcript(conversation: Sequence[Exchange], *, with_state: bool) -> str:
    """Without ids, timings and models, so that a repeated conversation gives the same text."""
    entries: list[dict[str, Any]] = []
    for exchange in conversation:
        entries.append({"user": exchange.user})
        if reply := exchange.reply:
            more = {"buttons": [button.title for button in reply.buttons]}
            more |= _state(reply) if with_state else {}
            entries.append({"bot": reply.text} | {key: it for key, it in more.items() if it})
    return "[\n" + ",\n".join(map(quoted, entries)) + "\n]"


def quoted(value: Any) -> str:
    text = orjson.dumps(value, default=str, option=orjson.OPT_SORT_KEYS).decode()
    # Local servers read `<|im_end|>` and its like in a message as the end of that message.
    return text.replace("<", "\\u003c")


def _state(reply: Reply) -> dict[str, Any]:
    return {
        "flow": reply.flow,
        "handoff": reply.handoff,
        "data": reply.data,
        "tool_calls": reply.tool_calls,
    }
