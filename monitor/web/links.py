"""The addresses of the pages, and lists that span several of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote, urlencode

T = TypeVar("T")


def suite_path(bot: str, suite: str) -> str:
    # A browser would resolve a name like `..` if it stood as a segment of its own.
    separator = "%2F" if {bot, suite} & {".", ".."} else "/"
    return f"/suites/{quote(bot, safe='')}{separator}{quote(suite, safe='')}"


@dataclass(frozen=True, slots=True)
class Links:
    prefix: str  # the path of `public_url`
    path: str  # of the present page, without the prefix
    query: dict[str, str]

    def __call__(self, path: str, /, **query: object) -> str:
        given = {name: value for name, value in query.items() if value not in (None, "")}
        return self.prefix + path + (f"?{urlencode(given)}" if given else "")

    def suite(self, bot: str, suite: str) -> str:
        return self(suite_path(bot, suite))

    def here(self, /, **changed: object) -> str:
        return self(self.path, **(self.query | changed))


@dataclass(frozen=True, slots=True)
class Paging:
    total: int
    wanted: int  # from 1
    size: int = 50

    @property
    def last(self) -> int:
        return max(1, math.ceil(self.total / self.size))

    @property
    def number(self) -> int:
        return min(max(1, self.wanted), self.last)

    @property
    def skipped(self) -> int:
        return (self.number - 1) * self.size

    def of(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.skipped : self.skipped + self.size]
