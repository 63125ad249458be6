"""What the lines of a Botium `#me` or `#bot` section mean."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
import regex

from monitor.authoring.draft import Draft, DraftTurn, Written, literal
from monitor.authoring.importers.recording import BEFORE_FIRST_TURN
from monitor.authoring.importers.source import Source

_HOOKS = (
    r"CHANNEL|PAUSE|WAITFORBOT|(?:SET|CLEAR|ASSIGN)_SCRIPTING_MEMORY|UPDATE_CUSTOM"
    r"|SKIP_BOT_UNCONSUMED|CONDITIONAL_STEP_\w+|CONVO_STEP_PARAMETERS|ORDERED_LIST_TO_BUTTON"
)
_ASSERTERS = (
    r"(?:BUTTONS|MEDIA|CARDS|JSON_PATH|INTENT|TEXT|ENTITY)(?:_[A-Z_]+)?|ENTITIES|FORMS"
    r"|RESPONSE_LENGTH|PAUSE_ASSERTER|BOT_CONSUMED|BOT_UNCONSUMED_COUNT"
)
_USER_KEYWORD = re.compile(rf"({_HOOKS}|BUTTON|MEDIA|FORM)(?: (.*))?")
_BOT_KEYWORD = re.compile(rf"({_HOOKS}|{_ASSERTERS})(?: (.*))?")
_TEXT_ASSERTER = re.compile(r"TEXT(?:_(CONTAINS|WILDCARD|REGEXP|EQUALS))?(?:_(ANY|ALL))?(_IC)?")
_VARIABLE = re.compile(r"\$[A-Za-z]\w*")
_UTTERANCES_NAME = re.compile(r"UTT_\w+")
_EMPTY_MESSAGE = "{{ '' }}"  # which Botium sends for a `#me` with lines but no text
_NO_COUNTERPART = "there is nothing like it here"


class Line(NamedTuple):
    number: int
    text: str


@dataclass(slots=True)
class Step:
    source: Source
    sender: str
    number: int
    lines: list[Line]
    is_included: bool = False


class StepReader:
    def __init__(self, draft: Draft, utterances: Callable[[str], list[str]]) -> None:
        self._draft = draft
        self._utterances = utterances
        self._turn: DraftTurn | None = None  # the one that a `#bot` section answers
        self._buttons: set[str] = set()

    def read(self, step: Step) -> None:
        self._step = step
        if step.sender == "me":
            self._read_user(step)
        elif step.sender == "bot":
            self._read_bot(step)
        else:
            for line in step.lines:
                if line.text.strip():
                    self._skip(f"#{step.sender} {line.text}", _NO_COUNTERPART, line.number)

    def _skip(self, text: str, why: str, number: int) -> None:
        step = self._step
        self._draft.note(text, why, number, step.source.path if step.is_included else None)

    def _read_user(self, step: Step) -> None:
        said: list[str] = []
        keywords: list[tuple[Line, str, list[str]]] = []
        for line in step.lines:
            if keyword := _USER_KEYWORD.fullmatch(line.text):
                keywords.append((line, keyword[1], _arguments(keyword[2])))
            elif line.text.strip() and keywords and keywords[-1][1] != "CHANNEL":
                why = f"the text has to come before `{keywords[-1][1]}`, as Botium requires"
                raise step.source.error(line.number, why)
            else:
                said.append(line.text)
        text = "\n".join(said).strip()
        user, doubt = self._message(text) if text else (None, "")
        others = []
        for line, name, arguments in keywords:
            if name == "BUTTON" and arguments and user is None:
                # The arguments are a payload and maybe a title. A payload is sent as text.
                is_title = len(arguments) > 1 or arguments[0] in self._buttons
                user = {"press": literal(arguments[-1])} if is_title else literal(arguments[0])
            else:
                others.append(line)
        has_attachment = any(name in ("MEDIA", "FORM") for _, name, _ in keywords)
        # Botium passes over a `#me` without any line, but a case has to start with a message.
        if user is None and not has_attachment and (step.lines or not self._draft.turns):
            user = _EMPTY_MESSAGE
        if user:
            self._buttons = set()
            self._turn = DraftTurn(user, line=None if step.is_included else step.number)
            self._draft.turns.append(self._turn)
        elif has_attachment:
            self._turn = None  # what the bot answers to it cannot be checked either
        if doubt:
            self._skip(text, doubt, step.number)
        for line in others:
            self._skip(line.text, _NO_COUNTERPART, line.number)

    def _message(self, text: str) -> tuple[str | Written, str]:
        """What to send, and what of it is lost."""
        if wordings := self._utterances(text):
            return {"one_of": list(map(literal, wordings))}, ""
        if (structured := _json(text)) is not None:
            inner = structured.get("text")
            if isinstance(inner, str) and inner.strip():
                return literal(inner), "only its `text` is sent; the bot's `body` holds the rest"
            return literal(text), "it is sent as text, not as the request's body"
        if _UTTERANCES_NAME.fullmatch(text):
            return text, "no .utterances.txt file has this name, so the name is sent"
        is_filled = _VARIABLE.search(text)
        return literal(text), "its $variable is sent as written; use `vars`" if is_filled else ""

    def _read_bot(self, step: Step) -> None:
        said: list[Line] = []
        asserted: list[tuple[Line, re.Match[str]]] = []
        for line in step.lines:
            if keyword := _BOT_KEYWORD.fullmatch(_without_marks(line.text)[0]):
                asserted.append((line, keyword))
            elif said or line.text.strip():
                said.append(line)
        if said:
            whole = Line(said[0].number, "\n".join(line.text for line in said).strip())
            text = _without_marks(whole.text)[0]
            self._expect(whole, self._text_conditions(text))
            if _VARIABLE.search(text):
                self._skip(text, "its $variable matches any text; use `capture`", whole.number)
        for line, keyword in asserted:
            arguments = _arguments(keyword[2])
            self._buttons.update(arguments if keyword[1] == "BUTTONS" else ())
            self._expect(line, _asserted(keyword[1], arguments))

    def _text_conditions(self, text: str) -> list[Written] | str:
        if _json(text) is not None:
            return "compare the raw response with a `response` condition"
        wordings = self._utterances(text)
        if not wordings and _UTTERANCES_NAME.fullmatch(text):
            return "no .utterances.txt file has this name"
        return [_any([_wildcard(_VARIABLE.sub("*", each)) for each in wordings or [text]])]

    def _expect(self, line: Line, conditions: list[Written] | str) -> None:
        """`conditions` may be the reason why there are none."""
        _, is_optional, is_negated = _without_marks(line.text)
        if isinstance(conditions, str):
            self._skip(line.text, conditions, line.number)
        elif is_optional:
            self._skip(line.text, "it is optional", line.number)
        elif self._turn is None:
            why = "it answers a message that was not imported" if self._draft.turns else ""
            self._skip(line.text, why or BEFORE_FIRST_TURN, line.number)
        else:
            self._turn.items += [{"not": each} if is_negated else each for each in conditions]


def _without_marks(text: str) -> tuple[str, bool, bool]:
    """The text, whether it is optional (`?`) and whether it is negated (`!`). `!!` is text."""
    flags = []
    for mark in "?!":
        flags.append(text.startswith(mark) and not text.startswith(mark * 2))
        text = text.removeprefix(mark)
    return text, flags[0], flags[1]


def _arguments(text: str | None) -> list[str]:
    parts = (part.replace("\\|", "|").strip() for part in re.split(r"(?<!\\)\|", text or ""))
    return list(filter(None, parts))


def _json(text: str) -> dict[str, Any] | None:
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text) if text.startswith("{") else None
    return None


def _asserted(name: str, arguments: list[str]) -> list[Written] | str:
    if name == "BUTTONS" and arguments:
        return [{"button": literal(title)} for title in arguments]
    if name == "INTENT" and arguments:
        return [{"intent": literal(arguments[0])}]
    if name == "JSON_PATH" and len(arguments) in (1, 2) and "*" not in "".join(arguments[1:]):
        matcher = {"contains": literal(arguments[1])} if arguments[1:] else {"present": True}
        return [{"response": {arguments[0]: matcher}}]
    if (asserter := _TEXT_ASSERTER.fullmatch(name)) and arguments:
        kind, how_many, ignores_case = asserter.groups()
        conditions = [_compared(kind, text, ignores_case=bool(ignores_case)) for text in arguments]
        return [{"all_of": conditions} if how_many == "ALL" else _any(conditions)]
    return _NO_COUNTERPART


def _compared(kind: str | None, text: str, *, ignores_case: bool) -> Written:
    if kind == "WILDCARD":
        return _wildcard(text)
    if kind == "REGEXP":
        return {"matches": "(?i)" * ignores_case + literal(text)}
    return {"contains" if kind == "CONTAINS" else "equals": literal(text)}


def _wildcard(text: str) -> Written:
    """Botium's default: anywhere in the reply, in any case, with * for any text."""
    parts = [part.strip() for part in text.split("*") if part.strip()]
    if len(parts) == 1:
        return {"contains": literal(parts[0])}
    escaped = (regex.escape(part, literal_spaces=True) for part in parts)
    return {"matches": "(?is)" + (".*".join(escaped) or ".")}


def _any(conditions: list[Written]) -> Written:
    if len(conditions) == 1:
        return conditions[0]
    if all("contains" in each for each in conditions):
        return {"contains_any": [each["contains"] for each in conditions]}
    return {"any_of": conditions}
