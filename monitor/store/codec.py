"""Records to bytes and back. A field that an older version did not write takes its default."""

import zlib
from collections.abc import Hashable
from functools import cache
from typing import Any, TypeVar, cast

import orjson
from pydantic import TypeAdapter

T = TypeVar("T")

_FASTEST = 1


def encode(record: Any) -> bytes:
    return zlib.compress(
        orjson.dumps(record, default=str, option=orjson.OPT_NON_STR_KEYS), _FASTEST
    )


def decode(kind: type[T], stored: bytes) -> T:
    record: T = _adapter(cast(Hashable, kind)).validate_json(zlib.decompress(stored))
    return record


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
