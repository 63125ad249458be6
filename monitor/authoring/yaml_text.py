"""Drafts as YAML, laid out as a person would write them. PyYAML cannot write comments."""

import re
from collections.abc import Iterator
from typing import Any

from monitor.authoring.draft import Draft, DraftTurn, Note, literal
from monitor.config.values import Plain
from monitor.records.text import as_json_text, printable

_WIDTH = 80
# Narrower than YAML allows, so that editors and other tools read the same as we do.
_SAFE_IN_BRACKETS = re.compile(r"[^\W\d][\w ./()+'-]*(?<! )")
_SAFE_ALONE = re.compile(r"[^\W\d][\w ./()+',?!@-]*(?<! )")
_KEYWORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


def case_yaml(draft: Draft, indent: int = 2) -> str:
    """An item for a suite's `cases`. A draft without turns is comments only."""
    margin = " " * indent
    return "".join(f"{margin}{line}\n" for line in _case(draft))


def inline(value: Any, safe: re.Pattern[str] = _SAFE_ALONE) -> str:
    """A value on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(_pair(key, item) for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(inline(item, _SAFE_IN_BRACKETS) for item in value) + "]"
    if not isinstance(value, str):
        return as_json_text(value)
    if isinstance(value, Plain) and not isinstance(value.typed(), str):
        return str(value)
    if safe.fullmatch(value) and value.lower() not in _KEYWORDS:
        return str(value)
    if value.isprintable() and ("'" not in value or "\\" in value):
        return "'" + value.replace("'", "''") + "'"
    return '"' + "".join(map(_escaped, value)) + '"'


def condition_text(condition: dict[str, Any]) -> str:
    """Such as `data: {zip: '01067'}`."""
    return ", ".join(f"{key}: {inline(value)}" for key, value in condition.items())


def _pair(key: str, value: Any) -> str:
    return f"{inline(key, _SAFE_IN_BRACKETS)}: {inline(value, _SAFE_IN_BRACKETS)}"


def _escaped(character: str) -> str:
    if character in _ESCAPES or character.isprintable():
        return _ESCAPES.get(character, character)
    return ascii(character)[1:-1]


def _case(draft: Draft) -> Iterator[str]:
    if not draft.turns:
        for note in draft.notes:
            yield from _comment(note)
        return
    yield f"- name: {inline(draft.name)}"
    optional = {
        "description": draft.description,
        "vars": {name: literal(value) for name, value in draft.vars.items()},
        "side_effects": draft.side_effects,
    }
    yield from _indented(_block({key: value for key, value in optional.items() if value}))
    yield "  turns:"
    for note in draft.notes:
        yield from _indented(_comment(note), 4)
    for turn in draft.turns:
        yield from _indented(_item(_turn(turn)), 4)


def _turn(turn: DraftTurn) -> Iterator[str]:
    yield from _block({"user": turn.user})
    has_conditions = turn.has_conditions
    if has_conditions:
        yield "conditions:"
    for item in turn.items:
        lines = _comment(item) if isinstance(item, Note) else _item(_block(item))
        yield from _indented(lines, 2 * has_conditions)


def _block(mapping: dict[str, Any]) -> Iterator[str]:
    for key, value in mapping.items():
        name = inline(key)
        line = f"{name}: {inline(value)}"
        if len(line) <= _WIDTH or not isinstance(value, dict | list) or not value:
            yield line
        else:
            yield f"{name}:"
            items = (f"- {inline(item)}" for item in value)
            yield from _indented(_block(value) if isinstance(value, dict) else items)


def _comment(note: Note) -> Iterator[str]:
    for n, line in enumerate(printable(str(note)).split("\n")):
        yield f"# {'  ' * bool(n)}{line}".rstrip()


def _item(lines: Iterator[str]) -> Iterator[str]:
    yield f"- {next(lines)}"
    yield from _indented(lines)


def _indented(lines: Iterator[str], by: int = 2) -> Iterator[str]:
    return (" " * by + line for line in lines)
