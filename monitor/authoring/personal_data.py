"""Finds e-mail addresses, phone and card numbers, so that they can be kept out of git."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,8}\.[^\W\d_]{2,24}")
_DATE = re.compile(r"\b(?:\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-](?:19|20)\d\d)(?!\d)")
_CARD = re.compile(
    r"(?<![\w.])(?:\d{4}([ -])\d{4}\1\d{4}\1\d{4}|\d{4}([ -])\d{6}\2\d{4,5}|(?P<bare>\d{13,19}))\b"
)
_PHONE = re.compile(
    r"(?<![\w.-])(?:"
    r"\(?\+\d(?:[ ./()-]{0,3}\d){6,14}"  # international
    r"|\(?0\d(?:[ ./()-]{0,3}\d){6,13}"  # with a trunk prefix
    r"|(?:1[ .-])?\(?[2-9]\d\d\)?[ .-]?\d{3}[ .-]?\d{4}"  # North American
    r")(?!\w)"
)


class Found(NamedTuple):
    line: int  # from 0
    kind: str
    text: str


def personal_data(text: str) -> Iterator[Found]:
    """By its shape alone: names and postal addresses are not found."""
    for number, written in enumerate(text.split("\n")):
        line = _DATE.sub("_", re.sub(r"\\[nt]|[^\S ]", " ", written))
        for kind, pattern in (
            ("e-mail address", _EMAIL),
            ("card number", _CARD),
            ("phone number", _PHONE),
        ):
            for found in pattern.finditer(line):
                if not _is_plain_number(found):
                    yield Found(number, kind, found[0])
            line = pattern.sub(lambda found: found[0] if _is_plain_number(found) else "_", line)


def _is_plain_number(found: re.Match[str]) -> bool:
    return bool(found.groupdict().get("bare")) and not _has_check_digit(found[0])


def _has_check_digit(digits: str) -> bool:
    """Luhn's formula."""
    weighted = (int(digit) * (1 + n % 2) for n, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(each, 10)) for each in weighted) % 10 == 0
