"""Showing text that somebody else wrote."""

import re
from datetime import date
from typing import Any

import orjson

# Control characters move a terminal's cursor and are illegal in XML; bidi marks reorder a line.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """The text with control characters spelled out. Newlines and tabs stay."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 200) -> str:
    """Printable, on one line and at most `limit` characters. Redact first: a cut hides a match."""
    line = " ".join(printable(text[: limit * 4]).split())
    if len(line) <= limit and len(text) <= limit * 4:
        return line
    return line[: limit - 1] + "…"


def as_text(value: Any) -> str:
    """Text as it is, anything else as JSON."""
    if isinstance(value, str | date):
        return str(value)
    return as_json_text(value)


def as_json_text(value: Any) -> str:
    return orjson.dumps(value, default=str).decode()


def count(number: float, noun: str) -> str:
    """'1 case', '1,200 cases'."""
    return f"{number:,.0f} {noun}" + ("" if round(number) == 1 else "s")
