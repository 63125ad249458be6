"""Gathers the events of a stream or a WebSocket into one Reply."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from monitor.bots.fields import json_or_text, latest_calls
from monitor.bots.mapping import ReplyMapping, Selector, selects, set_field
from monitor.config.model import Model
from monitor.config.paths import ABSENT
from monitor.config.values import OneOrMore
from monitor.net.response import parse_json
from monitor.net.streams import Event
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Reply
from monitor.records.text import as_text

MAX_EVENTS = 100_000
_EVENTS_AT_ONCE = 100  # then the event loop is let go, as it times other bots' replies
_DONE = {"data": "[DONE]"}
_OBJECT_START = re.compile(r'\s*\{\s*"')
_CITATION = re.compile(r"\s*\[[\d, ]*\]\s*")  # in a stream of plain text, [1] is no list


def _bare_text_is_data(written: Any) -> Any:
    return {"data": written} if isinstance(written, str) else written


Markers = OneOrMore[
    Annotated[
        Selector,
        Field(min_length=1),
        BeforeValidator(_bare_text_is_data, json_schema_input_type=Any),
    ]
]


class Stream(Model):
    shorthand = "format"

    format: Literal["sse", "jsonl"] = Field(description="Server-sent events, or JSON lines.")
    until: Markers = Field([], description="The event that ends the reply. It has to come.")
    last: Markers = Field([], description="What the last event has to be when the stream closes.")
    join: str = Field("", description="Put between the pieces of the text.")


async def decoded(events: AsyncIterator[Event]) -> AsyncIterator[dict[str, Any]]:
    """Each event as an object: its own JSON or else `{data: ...}`, with its name as `event`."""
    number = 0
    async for event in events:
        number += 1
        if number > MAX_EVENTS:
            raise PlayError(Reason.REPLY_SIZE, f"the stream has over {MAX_EVENTS:,} events")
        if number % _EVENTS_AT_ONCE == 0:
            await asyncio.sleep(0)
        value = _value(event.data)
        fields = value if isinstance(value, dict) else {"data": value}
        if event.name:
            fields.setdefault("event", event.name)
        if "error" in (event.name, fields.get("event"), fields.get("type")) or fields.get("error"):
            raise PlayError(Reason.BROKEN_STREAM, "the stream carried an error", as_text(value))
        yield fields


def cut_short(what: str = "its end marker") -> PlayError:
    return PlayError(Reason.BROKEN_STREAM, f"the stream ended without {what}")


class Gathering:
    """One reply, as its events come."""

    def __init__(self, mapping: ReplyMapping, until: list[Selector], join: str) -> None:
        self.is_complete = False
        self._mapping = mapping
        self._until = until
        self._join = join
        self._found: dict[str, list[list[Any]]] = {
            name: [[] for _ in choices] for name, choices in mapping.mapped.items()
        }
        self._events: list[dict[str, Any]] = []
        self._first_token: float | None = None

    def add(self, event: dict[str, Any], elapsed: Callable[[], float]) -> bool:
        """Returns whether the event holds a text or a button."""
        self._mapping.raise_if_error(event, Reason.BROKEN_STREAM)
        marker = next((each for each in self._until if selects(each, event)), None)
        if marker or (event == _DONE and not self._until):
            self.is_complete = True
            if not marker or "data" in marker:
                return False
        pieces: list[Any] = []
        says_something = False
        for name, choices in self._mapping.mapped.items():
            for choice, found in zip(choices, self._found[name], strict=True):
                if (value := choice.get(event)) is not ABSENT:
                    values = value if name == "text" and isinstance(value, list) else [value]
                    found += values
                    pieces += values if name == "text" else ()
                    says_something |= name in ("text", "buttons") and any(values)
        if any(pieces):
            self._first_token = self._first_token or elapsed()
            # In pieces, a secret or a customer's number would slip past the redaction.
            event = _without({piece for piece in pieces if isinstance(piece, str)}, event)
        if self._events[-1:] != [event]:
            self._events.append(event)
        return says_something

    def ends_with(self, markers: list[Selector]) -> bool:
        return any(selects(each, event) for each in markers for event in self._events[-1:])

    def reply(self) -> Reply:
        reply = Reply(raw={"events": self._events}, first_token=self._first_token)
        for name, choices in self._mapping.mapped.items():
            found = [self._whole(name, each) if each else ABSENT for each in self._found[name]]
            set_field(reply, name, choices, found, self._events)
        return reply

    def _whole(self, name: str, pieces: list[Any]) -> Any:
        if name != "text":
            return latest_calls(pieces) if name == "tool_calls" else pieces
        said = [piece for piece in pieces if piece not in (None, "")]
        return self._join.join(said) if all(isinstance(each, str) for each in said) else said


def _value(data: str) -> Any:
    if not _OBJECT_START.match(data):
        return data if _CITATION.fullmatch(data) else json_or_text(data)
    try:
        return parse_json(data)
    except PlayError as error:
        if error.reason is not Reason.REPLY_SHAPE:
            raise
        raise PlayError(Reason.BROKEN_STREAM, "an event's JSON is broken", error.quote) from None


def _without(texts: set[str], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without(texts, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without(texts, item) for item in value]
    return "" if isinstance(value, str) and value in texts else value
