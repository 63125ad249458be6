"""Value types that many settings share."""

import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetJsonSchemaHandler,
    ValidationInfo,
    WithJsonSchema,
)
from pydantic_core import CoreSchema

from monitor.config.model import unknown
from monitor.records.text import printable

T = TypeVar("T")

_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_JSON_WORDS = {"true": True, "false": False, "null": None}
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION_PART = r"(\d+(?:\.\d+)?)\s*(ms|s|min|m|h|d|w)\s*"
_MAX_DURATION = 3650 * 86400


class Plain(str):
    """A scalar written without quotes: text that may also stand for a number, boolean or null."""

    __slots__ = ()

    def typed(self) -> Any:
        """What the text means as JSON, where JSON reads it as something other than text."""
        if self.lower() in _JSON_WORDS:
            return _JSON_WORDS[self.lower()]
        number = _JSON_NUMBER.fullmatch(self)
        if number and (number[2] or number[3]):
            return float(self) if math.isfinite(float(self)) else str(self)
        # JSON parsers round what does not fit 64 bits, and so long a number is an id anyway.
        return int(self) if number and len(self) <= 20 and abs(int(self)) < 2**63 else str(self)


@dataclass
class Origin:
    """The validation context: where a file lies, and which other files its values name."""

    folder: Path
    files: set[Path] = field(default_factory=set)
    sends_alerts: bool = True  # if not, a receiver may skip a check that is slow


def as_json(value: Any) -> Any:
    """A written value with JSON's own numbers, booleans and null."""
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    return value.typed() if isinstance(value, Plain) else value


def read_text_file(path: Path) -> str:
    """Without the white space around it. Raises ValueError, also if there is no text."""
    try:
        text = path.read_text("utf-8-sig").strip()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8")
        raise ValueError(f"`{path}` cannot be read: {cause}") from None
    if not text:
        raise ValueError(f"`{path}` is empty")
    return text


def parse_duration(text: object) -> float:
    """Seconds, from `30s`, `5m` or `1h30m`."""
    if isinstance(text, int | float):
        return float(text)
    written = str(text).strip().lower()
    if written == "0":
        return 0.0
    if not re.fullmatch(f"(?:{_DURATION_PART})+", written):
        raise ValueError(f"`{text}` is not a duration; write it like 500ms, 30s, 5m, 1h30m or 7d")
    parts = re.findall(_DURATION_PART, written)
    seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in parts)
    if seconds > _MAX_DURATION:
        raise ValueError(f"`{text}` is longer than the limit of ten years")
    return seconds


def format_duration(seconds: float) -> str:
    """A duration for people: `250ms`, `1.5s`, `4m`, `1h30m`."""
    if 0 < seconds < 0.9995:
        return f"{seconds * 1000:.0f}ms"
    if seconds < 59.95:
        return f"{round(seconds, 1):g}s"
    rest = round(seconds)
    parts: list[str] = []
    for unit in ("d", "h", "m", "s"):
        amount, rest = divmod(rest, int(_SECONDS[unit]))
        if amount or parts:
            parts.append(f"{amount}{unit}" if amount else "")
    return "".join(parts[:2])


def relative(moment: float, now: float) -> str:
    """'4m ago', 'in 30s'."""
    if 0 <= now - moment < 1:
        return "just now"
    span = format_duration(max(1, round(abs(now - moment))))
    return f"{span} ago" if moment < now else f"in {span}"


def _name(text: str) -> str:
    if not text.strip() or len(text) > 200 or printable(text) != text or "\n" in text:
        raise ValueError("a name is 1 to 200 printable characters on one line")
    return text


def _time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(unknown("time zone", name, sorted(available_timezones()))) from None
    return name


def _relative(path: Path, info: ValidationInfo) -> Path:
    folder = info.context.folder if isinstance(info.context, Origin) else Path()
    return folder / os.path.expanduser(path)  # noqa: PTH111 (Path's raises for an unknown user)


def _not_empty(value: object) -> object:
    if value == "":
        raise ValueError("this needs a path, not an empty value")
    return value


def _watched(path: Path, info: ValidationInfo) -> Path:
    if isinstance(info.context, Origin):
        info.context.files.add(path)
    if not path.is_file():
        raise ValueError(f"there is no file `{path}`")
    return path


def _listed(value: object) -> object:
    return value if isinstance(value, (list, tuple)) else [value]


class _BareItem:
    """Tells an editor that a list's single item may stand alone."""

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        as_list = handler(schema)
        return {"anyOf": [as_list["items"], as_list]}


Duration = Annotated[
    float,
    BeforeValidator(parse_duration),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"const": 0}], "title": "duration"}),
]
Name = Annotated[str, AfterValidator(_name)]
Text = Annotated[str, Field(min_length=1)]
TimeZone = Annotated[str, AfterValidator(_time_zone)]
Json = Annotated[Any, BeforeValidator(as_json)]
# Relative to the file that names it.
RelativePath = Annotated[Path, BeforeValidator(_not_empty), AfterValidator(_relative)]
# Must exist; the daemon reloads when it changes.
ExistingFile = Annotated[RelativePath, AfterValidator(_watched)]
# A list, where a single item may be written bare.
OneOrMore = Annotated[list[T], BeforeValidator(_listed), _BareItem()]
