"""Conditions that describe the state which a conversation reached, turn by turn."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from monitor.authoring.draft import Written, literal
from monitor.authoring.yaml_text import condition_text
from monitor.config.matchers import fold
from monitor.config.paths import ABSENT, dotted
from monitor.records.plays import Exchange, Reply
from monitor.records.text import as_text
from monitor.runner.redaction import is_masked

MAX_VALUES = 20  # of one reply's data, or of one call's arguments

_PRESENT = {"present": True}
_EMPTY: tuple[Any, ...] = (ABSENT, None, "", [], {})
_MAX_DEPTH = 4
_MAX_LENGTH = 200
_RECENT_WORDS = 4000  # characters of the user's messages in which a value is looked for
_WORD = re.compile(r"[^\W\d]{1,40}")  # such as `shipped`; with digits it may be an id or a date
_REFERENCE = re.compile(r"\b([A-Z]{1,6}-?)(\d{4,20})\b")
_RASA_BOOKKEEPING = ("session_started_metadata", "session_start_metadata", "flow_hashes")


@dataclass(frozen=True, slots=True)
class Suggestion:
    id: str  # such as "2:data:zip"; it stays the same as the chat goes on, and after a check
    condition: Written
    ticked: bool  # by default

    @property
    def text(self) -> str:
        return condition_text(self.condition)


def suggest(
    exchanges: Sequence[Exchange],
    exposed: Collection[str] | None = None,
    replays: Sequence[Sequence[Reply]] = (),
) -> list[list[Suggestion]]:
    """For each exchange. What differs in one of the `replays` is left out or made general.

    `exposed` are the fields of a reply to look at; by default all.
    """
    replies = [_visible(exchange.reply or Reply(), exposed) for exchange in exchanges]
    said, suggested = "", []
    for n, reply in enumerate(replies):
        said = f"{said}\n{fold(exchanges[n].user)}"[-_RECENT_WORDS:]
        others = [replay[n] for replay in replays if n < len(replay)]
        turn = _Turn(n + 1, reply, others, said)
        before, after = replies[n - 1] if n else Reply(), replies[n + 1 : n + 2]
        state = [*turn.flow(), *turn.data(before), *turn.tools()]
        # Weaker signs are ticked only where the reply shows nothing better.
        is_stateless = not (state or reply.flow or reply.data or reply.tool_calls)
        signs = [replace(each, ticked=is_stateless) for each in turn.signs()]
        suggested.append(state + signs + [each for r in after for each in turn.not_yet(r)])
    return suggested


def chosen(suggestions: Sequence[Suggestion], ids: Collection[str] | None = None) -> list[Written]:
    """One turn's ticked conditions, with its data joined into one. By default, the default ones."""
    conditions: list[Written] = []
    for each in suggestions:
        if each.ticked if ids is None else each.id in ids:
            if conditions and "data" in conditions[-1] and "data" in each.condition:
                conditions[-1] = {"data": conditions[-1]["data"] | each.condition["data"]}
            else:
                conditions.append(each.condition)
    return conditions


@dataclass(slots=True)
class _Turn:
    number: int
    reply: Reply
    others: list[Reply]
    said: str

    def flow(self) -> Iterator[Suggestion]:
        for field in "flow", "intent":
            if name := self._steady_name(field):
                yield self._suggest(field, {field: name})
        if self.reply.handoff and all(other.handoff for other in self.others):
            yield self._suggest("handoff", {"handoff": True})

    def data(self, before: Reply) -> Iterator[Suggestion]:
        data = {k: v for k, v in self.reply.data.items() if k not in _RASA_BOOKKEEPING}
        news = (name for name in _names(data) if dotted(data, name) != dotted(before.data, name))
        for name, matcher in self._matchers(news, data, [o.data for o in self.others]).items():
            yield self._suggest(f"data:{name}", {"data": {name: matcher}})

    def tools(self) -> Iterator[Suggestion]:
        others = [{call.name: call for call in other.tool_calls} for other in self.others]
        for name, call in {call.name: call for call in self.reply.tool_calls}.items():
            if is_masked(name) or not all(name in calls for calls in others):
                continue
            same, tool = [calls[name] for calls in others], literal(name)
            args = self._matchers(_names(call.args), call.args, [each.args for each in same])
            yield self._suggest(
                f"tool:{name}", {"tool": {"name": tool, "args": args} if args else tool}
            )
            result = self._matchers(_names(call.result), call.result, [c.result for c in same])
            if result:
                # Unticked: what a back end returns changes without any fault of the bot's.
                # `equals`, as a field may have the name of a matcher, such as `contains`.
                written = {"name": tool, "result": {"equals": result}}
                yield self._suggest(f"result:{name}", {"tool": written}, ticked=False)

    def signs(self) -> Iterator[Suggestion]:
        offered = [{fold(button.title) for button in other.buttons} for other in self.others]
        titles = [
            literal(title)
            for title in (button.title for button in self.reply.buttons[:MAX_VALUES])
            if title.strip() and not is_masked(title) and all(fold(title) in o for o in offered)
        ]
        if titles:
            yield self._suggest("button", {"button": titles})
        if found := _REFERENCE.search(self.reply.text):
            pattern = rf"{found[1]}\d{{{len(found[2])}}}"
            if all(re.search(pattern, other.text) for other in self.others):
                yield self._suggest("matches", {"matches": pattern})

    def not_yet(self, following: Reply) -> Iterator[Suggestion]:
        """Nothing is done before the customer has agreed."""
        now = {call.name for reply in (self.reply, *self.others) for call in reply.tool_calls}
        for name in dict.fromkeys(call.name for call in following.tool_calls):
            if name not in now and not is_masked(name) and not name.startswith("utter_"):
                yield self._suggest(f"not:{name}", {"not": {"tool": literal(name)}}, ticked=False)

    def _suggest(self, what: str, condition: Written, *, ticked: bool = True) -> Suggestion:
        return Suggestion(f"{self.number}:{what}", condition, ticked)

    def _steady_name(self, field: str) -> str | None:
        name = getattr(self.reply, field)
        is_steady = all(getattr(other, field) == name for other in self.others)
        return literal(name) if name and is_steady and not is_masked(name) else None

    def _matchers(self, names: Iterator[str], values: Any, others: list[Any]) -> dict[str, Any]:
        matchers = {}
        for name in islice(names, MAX_VALUES):
            value, again = dotted(values, name), [dotted(other, name) for other in others]
            if all(each not in _EMPTY for each in (value, *again)):
                if all(each == value for each in again) and self._is_likely_to_stay(value):
                    matchers[name] = literal(value) if isinstance(value, str) else value
                else:
                    matchers[name] = _PRESENT
        return matchers

    def _is_likely_to_stay(self, value: Any) -> bool:
        """A date is the same in every replay today, so being the same is not enough."""
        if isinstance(value, dict | list):
            return False
        text = as_text(value).removesuffix(".0") if isinstance(value, float) else as_text(value)
        if is_masked(text) or len(text) > _MAX_LENGTH:
            return False
        return bool(_WORD.fullmatch(text)) or _has_words(self.said, fold(text))


def _has_words(text: str, words: str) -> bool:
    at = text.find(words) if words else -1
    while at >= 0:
        if not (text[at - 1 : at].isalnum() or text[at + len(words) :][:1].isalnum()):
            return True
        at = text.find(words, at + 1)
    return False


def _names(value: Any, depth: int = _MAX_DEPTH) -> Iterator[str]:
    """The dotted paths of the values inside."""
    for key, item in value.items() if isinstance(value, dict) else ():
        if item in _EMPTY or is_masked(key) or len(key) > _MAX_LENGTH:
            continue
        if isinstance(item, dict) and depth > 1 and "." not in "".join([key, *item]):
            yield from (f"{key}.{name}" for name in _names(item, depth - 1))
        else:
            yield key


def _visible(reply: Reply, exposed: Collection[str] | None) -> Reply:
    if exposed is None:
        return reply
    return Reply(**{name: getattr(reply, name) for name in ("text", *exposed)})
