"""JSON and JSON Lines: finds the conversations in them, and hands each to its reader."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import orjson
from pydantic import ValidationError

from monitor.authoring.draft import Draft
from monitor.authoring.importers.openai_messages import read_messages
from monitor.authoring.importers.rasa_tracker import read_tracker
from monitor.authoring.importers.source import Source, Speakers
from monitor.authoring.importers.stored import read_play
from monitor.config.model import explain
from monitor.net.response import MAX_JSON_DEPTH, parse_json
from monitor.records.outcomes import PlayError

_START = re.compile(r"\s*(?:\{|\[\s*[\[{\]])")

Located = tuple[int | None, Any]  # JSON Lines have line numbers


def is_json(source: Source) -> bool:
    return bool(_START.match(source.text))


def read_json(source: Source, speakers: Speakers) -> list[Draft]:
    found = list(_conversations(_values(source)))
    drafts = []
    for n, (line, value) in enumerate(found, 1):
        name = f"{source.name}-{n}" if len(found) > 1 else source.name
        keys = value.keys() if isinstance(value, dict) else set()
        try:
            if {"turns", "case"} <= keys:
                drafts.append(read_play(value, line))
            elif "events" in keys:
                drafts.append(read_tracker(name, value, line))
            elif "messages" in keys:
                drafts.append(read_messages(name, value, line, speakers))
            else:
                wanted = "OpenAI `messages`, a Rasa tracker's `events` or a stored conversation"
                has = f"; it has: {', '.join(keys)}" if keys else ""
                raise ValueError(f"this JSON is not {wanted}{has}")
        except ValidationError as error:
            where, why = explain(error)[0]
            raise source.error(line, f"at {'.'.join(map(str, where))}: {why}") from None
        except ValueError as error:
            raise source.error(line, str(error)) from None
    return drafts


def _values(source: Source) -> list[Located]:
    lines = [(n, line) for n, line in enumerate(source.lines, 1) if line.strip()]
    is_lines = len(lines) > 1 and all(
        line.lstrip().startswith(("{", "[")) and len(line.strip()) > 1 for _, line in lines[:2]
    )
    if is_lines and lines[0][1].rstrip().endswith(("}", "]")):
        return [(number, _parse(source, line, number)) for number, line in lines]
    return [(None, _parse(source, source.text, 1))]


def _parse(source: Source, text: str, line: int) -> Any:
    try:
        orjson.loads(text)
        return parse_json(text)
    except orjson.JSONDecodeError as error:
        why = f"not valid JSON at column {error.colno}: {error.msg}"
        raise source.error(line + error.lineno - 1, why) from None
    except PlayError:
        raise source.error(
            line, f"nested deeper than the limit of {MAX_JSON_DEPTH} levels"
        ) from None


def _conversations(values: list[Located]) -> Iterator[Located]:
    """Unwraps lists of conversations, and wraps bare messages and events."""
    for part_of, group in groupby(values, lambda located: _part_of(located[1])):
        members = list(group)
        if part_of:
            yield members[0][0], {part_of: [value for _, value in members]}
            continue
        for line, value in members:
            inner = value.get("plays") if isinstance(value, dict) else value
            if isinstance(inner, list):
                yield from _conversations([(line, each) for each in inner])
            else:
                yield line, value


def _part_of(value: Any) -> str | None:
    if not isinstance(value, dict) or not value.keys().isdisjoint(("messages", "events")):
        return None
    if "role" in value or "call_id" in value or value.get("type") == "reasoning":
        return "messages"
    return "events" if "event" in value else None
