"""YAML to dicts, lists and text, with every scalar kept as it was typed."""

import re
from collections.abc import Callable
from functools import cache
from sys import intern
from typing import Any

import yaml

from monitor.config.values import Plain

MAX_DEPTH = 64
MAX_ALIASED_VALUES = 1_000_000

Loader = yaml.CBaseLoader

_CUT_BY_COMMENT = re.compile(r" #[A-Za-z-]*[0-9]")
_NO_BREAK_SPACE = re.compile(rb"^ *(-|(- )?\w+:)?\xc2\xa0", re.MULTILINE)  # from a web page
_MARKDOWN_FENCE = re.compile(rb"^(\xef\xbb\xbf)?```", re.MULTILINE)
_HINTS = {
    "mapping values are not allowed": "put quotes around text that holds `: `",
    "unknown escape character": "put a pattern or a path in single quotes",
    "cannot start any token": "indent with spaces, not tabs, and quote text that starts with @ % `",
    "tab character": "indent with spaces, not tabs",
    "alphabetic or numeric character": "put quotes around text that starts with * or &",
    "expected key": "check the indentation, and that quotes enclose the whole value",
    "expected '-' indicator": "check the indentation",
    "expected ',' or": "inside { } and [ ], quote text that holds , ? : { } [ or ]",
    "nesting depth": f"it is nested deeper than the limit of {MAX_DEPTH} levels",
    "UTF-8": "save the file as UTF-8",
}


class YamlError(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class YamlReader:
    """Builds values from the parser's events, so that limits apply before anything is expanded."""

    def __init__(self, source: bytes) -> None:
        self.problems: list[tuple[int, str]] = []  # those that reading can go on after
        self._source = source
        self._next: Callable[[], Any] = Loader(source).get_event
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._plain = cache(Plain)  # suites repeat their values
        self._size = 0
        self._aliased = 0
        self._deepest = 0  # within the innermost anchor that is being read
        text = source.decode("utf-8-sig", "replace")
        self._lines = text.splitlines() if _CUT_BY_COMMENT.search(text) else None

    def read(self) -> Any:
        """The document's value; None for a file with no content."""
        try:
            self._next()
            if isinstance(self._next(), yaml.StreamEndEvent):
                return None
            value = self._value(self._next(), 0)
            self._next()
            while isinstance(start := self._next(), yaml.DocumentStartEvent):
                if getattr(self._next(), "value", None) != "":
                    raise _at(start, "a second document starts here; keep one a file")
                self._next()
        except yaml.MarkedYAMLError as error:
            if odd := _NO_BREAK_SPACE.search(self._source):
                line = self._line_at(odd.start())
                raise _not_yaml(line, "a no-break space stands where a space should") from None
            if fence := _MARKDOWN_FENCE.search(self._source):
                line = self._line_at(fence.start())
                raise _not_yaml(line, "remove the ``` lines, which belong to Markdown") from None
            quoted = error.context and "quoted" in error.context
            mark = error.context_mark if quoted else error.problem_mark
            raise _not_yaml(mark.line + 1 if mark else 1, str(error.problem)) from None
        except yaml.reader.ReaderError as error:
            raise _not_yaml(self._line_at(error.position), error.reason) from None
        return value

    def _line_at(self, byte: int) -> int:
        return self._source.count(b"\n", 0, byte) + 1

    def _value(self, event: Any, depth: int) -> Any:
        if type(event) is yaml.AliasEvent:
            return self._alias(event, depth)
        if event.tag and event.tag != "tag:yaml.org,2002:str":
            self._note(event, f"`{event.tag}` is read as a YAML tag; put the text in quotes")
        if not event.anchor:
            return self._written(event, depth)
        size_before, deepest_before, self._deepest = self._size, self._deepest, depth
        value = self._written(event, depth)
        self._anchors[event.anchor] = value, self._size - size_before, self._deepest - depth
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _written(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.ScalarEvent:
            self._size += 1 + len(event.value) // 64
            if self._lines and not event.style:
                self._check_comment(event, self._lines)
            return event.value if event.style or event.tag else self._plain(event.value)
        self._size += 1
        if depth >= self._deepest:
            self._reach(event, depth + 1)
        return (self._mapping if kind is yaml.MappingStartEvent else self._sequence)(depth + 1)

    def _reach(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise _at(event, f"nested deeper than the limit of {MAX_DEPTH} levels")
        self._deepest = max(self._deepest, depth)

    def _sequence(self, depth: int) -> list[Any]:
        items = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while type(event := self._next()) is not yaml.MappingEndEvent:
            is_scalar = type(event) is yaml.ScalarEvent
            key = intern(event.value) if is_scalar and not event.anchor else self._key(event, depth)
            self._size += len(key) // 64
            value = self._value(self._next(), depth)
            if key == "<<" and is_scalar and not event.style:
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise _at(event, "`<<` merges keys with values, such as `<<: *defaults`")
                    merged.update((k, v) for k, v in source.items() if k not in merged)
            elif key in own:
                self._note(event, f"`{key}` is given twice here; join the two, or remove one")
            else:
                own[key] = value
        return merged | own if merged else own

    def _key(self, event: Any, depth: int) -> str:
        key = self._value(event, depth)
        if not isinstance(key, str):
            raise _at(event, 'put quotes around a value that starts with {{, as in "{{ x }}"')
        return str(key)

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise _at(event, f"no anchor `&{event.anchor}` ends above; if this is text, quote it")
        value, size, height = self._anchors[event.anchor]
        self._size += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise _at(event, f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values")
        self._reach(event, depth + height)
        return value

    def _check_comment(self, event: Any, lines: list[str]) -> None:
        end = event.end_mark
        if end.line < len(lines) and _CUT_BY_COMMENT.match(lines[end.line], end.column):
            self._note(
                event,
                f"YAML ends this value at `{event.value}` and takes the rest as a comment; "
                "put the text in quotes, or a space after the #",
            )

    def _note(self, event: Any, message: str) -> None:
        self.problems.append((event.start_mark.line + 1, message))


def _at(event: Any, message: str) -> YamlError:
    return YamlError(event.start_mark.line + 1, message)


def _not_yaml(line: int, cause: str) -> YamlError:
    hint = next((f"; {hint}" for sign, hint in _HINTS.items() if sign in cause), "")
    return YamlError(line, f"not valid YAML: {cause}{hint}")
