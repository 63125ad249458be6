"""The shape of a JSON value, and which of its usual fields have gone or changed type."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from monitor.detection.state import Shape

_MOST_FIELDS, _MOST_DEPTH, _MOST_ITEMS, _MOST_KEYS = 60, 5, 10, 40
_PLAYS_TO_LEARN, _PLAYS_TO_SETTLE, _PLAYS_TO_RELEARN = 4, 3, 500
# Not `AC-104233`, `jo@example.com` or `Dresden`.
_FIELD_NAME = re.compile(r"(?![A-Z][a-z]*$|[A-Z_-]+$)[A-Za-z_$][A-Za-z_-]{0,39}[0-9]?")
_TYPES = {dict: "an object", list: "a list", str: "text", bool: "a boolean"}
_EMPTY = ""  # null, or an empty list: it says nothing about what may be there


def follow(shape: Shape, value: Any, at: float) -> list[str]:
    """Compare with the usual shape. Returns what differs, once that has lasted."""
    fields: dict[str, str] = {}
    # Room to spare, so that a new field does not push a usual one out of sight.
    for path, kind in islice(_walk(value, "$", 0), 20 * _MOST_FIELDS):
        if not fields.get(path):
            fields[path] = kind
    if not shape.plays or (shape.plays >= _PLAYS_TO_RELEARN and not shape.differing):
        _start(shape, fields)
        return []
    shape.plays += 1
    differing = {path: why for path in shape.fields if (why := _difference(shape, fields, path))}
    # What differs for a moment only is optional.
    passing = differing if shape.plays <= _PLAYS_TO_LEARN else set(shape.differing) - set(differing)
    for path in list(passing):
        shape.fields[path] = _EMPTY
        differing.pop(path, None)
    if set(differing).isdisjoint(shape.differing):
        shape.streak, shape.since = 0, at
    shape.differing = list(differing)
    shape.streak += bool(differing)
    if shape.streak < _PLAYS_TO_SETTLE:
        return []
    _start(shape, fields)
    return [f"{path} {why}" for path, why in differing.items() if _parent(path) not in differing]


def _start(shape: Shape, fields: dict[str, str]) -> None:
    usual = (item for item in fields.items() if item[1] and not item[0].endswith("*"))
    optional = {path: _EMPTY for path, kind in shape.fields.items() if kind == _EMPTY}
    shape.fields = dict(islice((dict(usual) | optional).items(), _MOST_FIELDS))
    shape.plays, shape.streak, shape.differing = 1, 0, []


def _difference(shape: Shape, fields: dict[str, str], path: str) -> str | None:
    usual = shape.fields[path]
    if usual == _EMPTY:
        return None
    if path in fields:
        return None if fields[path] in (usual, _EMPTY) else f"is {fields[path]}, no longer {usual}"
    while path not in fields:
        path = _parent(path)
    return None if fields[path] == _EMPTY else "is gone"


def _parent(path: str) -> str:
    return path.removesuffix("[]") if path.endswith("[]") else path.rpartition(".")[0]


def _walk(value: Any, path: str, depth: int) -> Iterator[tuple[str, str]]:
    if value is None or value == []:
        yield path, _EMPTY
        return
    yield path, _TYPES.get(type(value), "a number")
    if depth == _MOST_DEPTH:
        return
    if isinstance(value, list):
        for item in value[:_MOST_ITEMS]:
            yield from _walk(item, f"{path}[]", depth + 1)
    elif isinstance(value, dict):
        is_map = _is_map(value)
        for key, item in islice(value.items(), _MOST_ITEMS if is_map else None):
            name = key if not is_map and _FIELD_NAME.fullmatch(key) else "*"
            yield from _walk(item, f"{path}.{name}", depth + 1)


def _is_map(value: dict[str, Any]) -> bool:
    """Whether its keys are data, such as names: there are many, or they all hold like records."""
    if len(value) > _MOST_KEYS:
        return True
    first = next(iter(value.values()), None)
    return (
        len(value) > 1
        and isinstance(first, dict)
        and all(isinstance(item, dict) and item.keys() == first.keys() for item in value.values())
    )
