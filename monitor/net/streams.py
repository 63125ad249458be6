"""Server-sent events and JSON lines, in time linear in their size.

`Response.chunks` bounds the whole stream, so no line or event can outgrow `max_reply_size`.
"""

from collections.abc import AsyncIterable, AsyncIterator
from typing import NamedTuple


class Event(NamedTuple):
    name: str  # the `event:` field; empty without one, and for JSON lines
    data: str


async def sse(chunks: AsyncIterable[bytes]) -> AsyncIterator[Event]:
    """The events that have data or a name. The last needs no blank line after it."""
    name, data = "", []
    async for line in _lines(chunks):
        field, _, value = line.partition(":")
        if field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            name = value.strip()
        elif not line and (data or name):
            yield Event(name, "\n".join(data))
            name, data = "", []
    if data or name:
        yield Event(name, "\n".join(data))


async def json_lines(chunks: AsyncIterable[bytes]) -> AsyncIterator[Event]:
    """Each line that is not blank, still unparsed: it may be an end marker such as [DONE]."""
    async for line in _lines(chunks):
        if line.strip():
            yield Event("", line)


async def _lines(chunks: AsyncIterable[bytes]) -> AsyncIterator[str]:
    """Split as bytes: text would also be split at U+2028, which JSON leaves unescaped."""
    begun: list[bytes] = []
    after_cr = False
    async for chunk in chunks:
        for piece in chunk.splitlines(keepends=True):
            if not (after_cr and piece == b"\n"):  # the rest of a CRLF that a chunk's end split
                begun.append(piece)
                if piece[-1] in b"\r\n":
                    yield _text(begun)
                    begun = []
            after_cr = piece.endswith(b"\r")
    if begun:
        yield _text(begun)


def _text(pieces: list[bytes]) -> str:
    return b"".join(pieces).rstrip(b"\r\n").decode(errors="replace").removeprefix("\ufeff")
