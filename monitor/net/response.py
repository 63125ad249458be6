"""Reading a response within the limits on its size and nesting."""

import asyncio
import re
import zlib
from collections.abc import AsyncIterator
from functools import lru_cache
from typing import Any

import httpx
import orjson

from monitor.records.outcomes import PlayError, Reason

MAX_JSON_DEPTH = 100
_MAX_QUOTE = 64 * 1024
_INFLATE_STEP = 64 * 1024
_NOT_THE_SERVERS_FAULT = {407: Reason.OWN_NETWORK, 429: Reason.RATE_LIMITED}
# An escaped backslash and a whole pair come first, so that only a lone half is left for the group.
_SURROGATE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)


class Response:
    def __init__(self, response: httpx.Response, limit: int) -> None:
        self.status = response.status_code
        self.headers = response.headers
        self.body = b""  # once `read` has returned
        self._response = response
        self._limit = limit

    async def chunks(self) -> AsyncIterator[bytes]:
        """The body as it arrives, decompressed."""
        encoding = self.headers.get("content-encoding", "identity").lower()
        if encoding not in ("identity", "gzip", "deflate"):
            raise PlayError(Reason.REPLY_SHAPE, "the response has an unknown encoding", encoding)
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 32) if encoding != "identity" else None
        room = on_wire = self._limit
        assert isinstance(self._response.stream, httpx.AsyncByteStream)
        async for chunk in self._response.stream:
            on_wire -= len(chunk)
            while True:
                data = inflater.decompress(chunk, _INFLATE_STEP) if inflater else chunk
                room -= len(data)
                if min(room, on_wire) < 0:
                    raise too_large(self._limit)
                yield data
                if not inflater or inflater.eof or len(data) < _INFLATE_STEP:
                    break
                chunk = inflater.unconsumed_tail
                await asyncio.sleep(0)  # a few bytes may stand for megabytes of work
        if inflater and not inflater.eof and on_wire < self._limit:
            raise PlayError(Reason.BROKEN_STREAM, "the compressed response is cut short")

    async def read(self) -> bytes:
        self.body = b"".join([chunk async for chunk in self.chunks()])
        return self.body

    @property
    def text(self) -> str:
        charset = _charset(self.headers.get("content-type", ""))
        try:
            return self.body.decode(charset, "replace").removeprefix("\ufeff")
        except (LookupError, UnicodeError):  # a codec that is not for text, such as base64
            raise PlayError(Reason.REPLY_SHAPE, "the response's charset is unusable") from None

    def json(self) -> Any:
        return parse_json(self.text)

    def raise_for_status(self) -> None:
        if 200 <= self.status < 300:
            return
        detail = f"HTTP {self.status} {httpx.codes.get_reason_phrase(self.status)}".strip()
        if 300 <= self.status < 400:
            detail += "; redirects are not followed, so set the URL that it leads to"
            raise PlayError(Reason.HTTP_STATUS, detail, self.headers.get("location", ""))
        reason = _NOT_THE_SERVERS_FAULT.get(self.status, Reason.HTTP_STATUS)
        raise PlayError(reason, detail, self.text[:_MAX_QUOTE])


@lru_cache(maxsize=32)
def _charset(content_type: str) -> str:
    """Kept, as the header takes longer to parse than the usual body."""
    return httpx.Response(200, headers={b"content-type": content_type.encode()}).encoding or "utf-8"


def too_large(limit: int) -> PlayError:
    detail = f"the response is larger than `max_reply_size` ({limit:,} bytes)"
    return PlayError(Reason.REPLY_SIZE, detail)


def parse_json(text: str | bytes) -> Any:
    try:
        value = _loads(text)
    except orjson.JSONDecodeError as error:
        said = text if isinstance(text, str) else text.decode(errors="replace")
        detail = f"the response is not JSON: {error.msg}" if text else "the response is empty"
        raise PlayError(Reason.REPLY_SHAPE, detail, said[:_MAX_QUOTE]) from None
    if len(text) > 2 * MAX_JSON_DEPTH:
        _check_depth(value)
    return value


def _loads(text: str | bytes) -> Any:
    """A bot that cuts an emoji in half leaves a lone surrogate, which orjson refuses."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if "surrogate" not in error.msg:
            raise
        return orjson.loads(_SURROGATE.sub(lambda x: "\ufffd" if x[1] else x[0], error.doc))


def _check_depth(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_JSON_DEPTH):
        if not level:
            return
        level = [
            item
            for each in level
            for item in (each.values() if isinstance(each, dict) else each)
            if isinstance(item, (dict, list))
        ]
    if level:
        raise PlayError(Reason.REPLY_SIZE, f"the response is nested over {MAX_JSON_DEPTH} deep")
