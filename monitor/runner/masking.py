"""Finding known values in text and masking them, in time that does not grow with their number."""

from collections.abc import Iterable, Iterator

from monitor.config.secrets import spellings

MASK = "[redacted]"

Span = tuple[int, int]

# Shorter values would mask parts of ordinary words.
_MIN_LENGTH_IN_TEXT = 3
_MIN_LENGTH_IN_WORD = 8


class Values:
    def __init__(self, values: Iterable[str]) -> None:
        self._spelt = {spelling for value in values for spelling in spellings(value)}
        self._lengths: dict[str, set[int]] = {}  # by how they start
        for value in self._spelt:
            if len(value) >= _MIN_LENGTH_IN_TEXT:
                self._lengths.setdefault(value[:_MIN_LENGTH_IN_TEXT], set()).add(len(value))

    def spans(self, text: str) -> Iterator[Span]:
        if text in self._spelt:
            yield 0, len(text)
            return
        for start in range(len(text) if self._lengths else 0):
            for length in self._lengths.get(text[start : start + _MIN_LENGTH_IN_TEXT], ()):
                end = start + length
                if text[start:end] in self._spelt and (
                    length >= _MIN_LENGTH_IN_WORD or _stands_alone(text, start, end)
                ):
                    yield start, end


def masked(text: str, spans: Iterable[Span]) -> str:
    """Spans may overlap."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            parts += text[done:start], MASK
        done = max(done, end)
    return "".join(parts) + text[done:]


def _stands_alone(text: str, start: int, end: int) -> bool:
    after_escape = text[max(start - 2, 0) : start].startswith("\\")  # JSON's \n ends a word too
    before, after = text[start - 1 : start], text[end : end + 1]
    return (after_escape or not before.isalnum()) and not after.isalnum()
