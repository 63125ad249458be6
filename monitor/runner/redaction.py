"""Removes secrets, and what `redact` names, before a play is stored, shown or judged."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import Field, model_validator

from monitor.config import secrets
from monitor.config.model import Model
from monitor.config.paths import JsonPath
from monitor.config.patterns import Pattern, patiently
from monitor.config.values import OneOrMore
from monitor.records.outcomes import Outcome, PlayError
from monitor.records.plays import Button, Exchange, Play, Reply, ToolCall, TurnResult

MASK = "[redacted]"
_MIN_LENGTH_IN_TEXT = 3


class Redact(Model):
    """Also written as one list, in which a path starts with `$`."""

    patterns: OneOrMore[Pattern] = Field([], description="Regular expressions, masked in all text.")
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
        return {"paths": paths, "patterns": [item for item in items if item not in paths]}

    def __or__(self, other: "Redact") -> "Redact":
        return self.model_copy(
            update={"patterns": self.patterns + other.patterns, "paths": self.paths + other.paths}
        )


async def redact_play(play: Play, rules: Redact) -> Play:
    if not (rules.patterns or rules.paths or secrets.any_known()):
        return play
    try:
        return await patiently(lambda: _Redactor(rules, play).play(play))
    except PlayError as error:
        # What cannot be redacted is not kept.
        reason = error.reason if play.outcome is Outcome.PASS else play.reason
        detail = f"the transcript was dropped, as `redact` failed: {error.detail}"
        return replace(play, reason=reason, detail=detail, quote="", greeting=None, turns=[])


async def redact_exchanges(play: Play, rules: Redact) -> list[Exchange]:
    def work() -> list[Exchange]:
        return list(map(_Redactor(rules, play).exchange, play.exchanges()))

    return await patiently(work)


def is_masked(text: str) -> bool:
    return MASK in text or secrets.MASK in text


class _Redactor:
    def __init__(self, rules: Redact, play: Play) -> None:
        self._patterns = rules.patterns
        raws = [reply.raw for reply in (play.greeting, *play.replies()) if reply]
        found = [path.find(raw) for path in rules.paths for raw in raws]
        self._values = set(_scalars(found))
        long = [value for value in self._values if len(value) >= _MIN_LENGTH_IN_TEXT]
        spelt = frozenset().union(*map(secrets.spellings, long))
        self._repeats = secrets.any_of(spelt) if spelt else None
        self._seen: dict[str, str] = {}  # a reply's text recurs in its raw form and its verdicts

    def text(self, text: str) -> str:
        if text not in self._seen:
            clean = MASK if text in self._values else secrets.scrub(text)
            if self._repeats:
                clean = self._repeats.sub(MASK, clean)
            for pattern in self._patterns:
                clean = pattern.replace(clean, MASK)
            self._seen[text] = clean
        return self._seen[text]

    def json(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.text(key): self.json(item) for key, item in value.items()}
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
