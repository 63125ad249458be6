"""Removes secrets, and what `redact` names, before a play is stored, shown or judged."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field, model_validator

from monitor.config import secrets
from monitor.config.model import Model
from monitor.config.paths import JsonPath
from monitor.config.patterns import Pattern, composed, patiently
from monitor.config.templates import Template, Variables
from monitor.config.values import OneOrMore
from monitor.net.response import parse_json
from monitor.records.outcomes import Outcome, PlayError
from monitor.records.plays import Button, Exchange, Play, Reply, ToolCall, TurnResult
from monitor.runner.masking import MASK, Values, masked


def _can_match(pattern: Pattern) -> Pattern:
    if not pattern.is_constant:
        raise ValueError("`redact` cannot use variables")
    if pattern.source.startswith(("$.", "$[")):
        raise ValueError(f"`{pattern.source}` is a JSONPath; put it under `paths`")
    return pattern


class Redact(Model):
    """Also written as one list, in which a path starts with `$`."""

    bare_form: ClassVar = {
        "title": "one or more: regex or JSONPath",
        "type": ["string", "number", "array"],
    }

    patterns: OneOrMore[Annotated[Pattern, AfterValidator(_can_match)]] = Field(
        [], description="Regular expressions, masked in all text."
    )
    paths: OneOrMore[JsonPath] = Field(
        [],
        description="JSONPaths into the raw response. Their values are masked there, and "
        "wherever else the conversation repeats them.",
    )

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, value: Any) -> Any:
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list):
            return value
        paths = [item for item in items if str(item).startswith("$")]
        return {"paths": paths, "patterns": [i for i in items if not str(i).startswith("$")]}

    def __or__(self, other: "Redact") -> "Redact":
        return self.model_copy(
            update={"patterns": self.patterns + other.patterns, "paths": self.paths + other.paths}
        )


async def redact_play(play: Play, rules: Redact) -> Play:
    if not (rules.patterns or rules.paths or secrets.any_known()):
        return play

    def work() -> Play:
        is_clean = not (rules.patterns or rules.paths or secrets.may_be_in(play))
        return play if is_clean else _redactor(rules, play).play(play)

    try:
        return await patiently(work, _size(play))
    except PlayError as error:
        # What cannot be redacted is not kept.
        reason = error.reason if play.outcome is Outcome.PASS else play.reason
        detail = f"the transcript was dropped, as `redact` failed: {error.detail}"
        kept = replace(play, reason=reason, detail=detail, quote="", greeting=None, turns=[])
        return _Walk(secrets.scrub).play(kept)


async def redact_exchanges(play: Play, rules: Redact) -> list[Exchange]:
    def work() -> list[Exchange]:
        return list(map(_redactor(rules, play).exchange, play.exchanges()))

    return await patiently(work, _size(play))


async def redact_filled(play: Play, rules: Redact, variables: Variables, template: Template) -> str:
    """The template's text. A captured value in it is the bot's, and so is redacted."""
    text = secrets.scrub(template.text(variables))
    if template.is_constant:
        return text
    return await patiently(lambda: _redactor(rules, play).text(text), _size(play))


def is_masked(text: str) -> bool:
    return MASK in text or secrets.MASK in text


def _size(play: Play) -> int:
    return len(play.quote) + sum(reply.size for reply in (play.greeting, *play.replies()) if reply)


def _redactor(rules: Redact, play: Play) -> "_Walk":
    if not (rules.patterns or rules.paths):
        return _Walk(secrets.scrub)
    bodies = [reply.raw for reply in (play.greeting, *play.replies()) if reply]
    with suppress(PlayError):  # the body of an error is often JSON too
        bodies.append(parse_json(play.quote))
    named = set(_scalars([path.find(body) for path in rules.paths for body in bodies]))

    @cache
    def matches(text: str) -> list[tuple[int, int]]:
        return [span for pattern in rules.patterns for span in pattern.spans(text)]

    # What a pattern matches in one place may stand elsewhere without the context that it needs.
    def collect(text: str) -> str:
        whole = composed(text)
        named.update(whole[start:end] for start, end in matches(whole))
        return text

    if rules.patterns:
        _Walk(collect).play(play)
        _Walk(collect).json(bodies[-1:])
    values = Values(composed(secrets.scrub(value)) for value in named)

    def mask(text: str) -> str:
        text = secrets.scrub(text)
        whole = composed(text)
        spans = [*matches(whole), *values.spans(whole)]
        return masked(whole, spans) if spans else text

    return _Walk(mask)


class _Walk:
    """Copies a play, with each of its texts changed."""

    def __init__(self, change: Callable[[str], str]) -> None:
        self.text = cache(change)  # a reply's text recurs in its raw form and its verdicts

    def json(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.json(key): self.json(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.json(item) for item in value]
        if value is None or isinstance(value, bool):
            return value
        clean = self.text(str(value))
        return value if clean == str(value) else clean

    def reply(self, reply: Reply | None) -> Reply | None:
        if reply is None:
            return None
        return replace(
            reply,
            buttons=[Button(self.text(b.title), self.json(b.payload)) for b in reply.buttons],
            tool_calls=[
                ToolCall(self.text(call.name), self.json(call.args), self.json(call.result))
                for call in reply.tool_calls
            ],
            **{name: self.json(getattr(reply, name)) for name in _PLAIN_REPLY_FIELDS},
        )

    def exchange(self, exchange: Exchange) -> Exchange:
        return Exchange(self.text(exchange.user), self.reply(exchange.reply))

    def turn(self, turn: TurnResult) -> TurnResult:
        verdicts = [
            replace(v, expected=self.text(v.expected), observed=self.text(v.observed))
            for v in turn.verdicts
        ]
        return TurnResult(list(map(self.exchange, turn.exchanges)), verdicts)

    def play(self, play: Play) -> Play:
        return replace(
            play,
            session_id=secrets.scrub(play.session_id),
            detail=self.text(play.detail),
            quote=self.text(play.quote),
            teardown_error=self.json(play.teardown_error),
            greeting=self.reply(play.greeting),
            turns=list(map(self.turn, play.turns)),
        )


_PLAIN_REPLY_FIELDS = (
    *("text", "flow", "intent", "data", "raw", "unreadable"),
    *("model", "fingerprint", "version", "trace_id"),
)


def _scalars(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _scalars(item)
    elif value not in (None, "") and not isinstance(value, bool):
        yield str(value)
