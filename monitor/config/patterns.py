"""Users' regular expressions, run so that one that backtracks cannot stall the event loop."""

import asyncio
import threading
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TypeVar

import regex

from monitor.config.parsed import Parsed
from monitor.config.templates import Template, Variables
from monitor.records.outcomes import PlayError, Reason

ON_LOOP_SECONDS = 0.005
OFF_LOOP_SECONDS = 1.0

T = TypeVar("T")

_thread = threading.local()
# One thread, so that slow patterns together never take more than one core.
_patient = ThreadPoolExecutor(1, "patterns", lambda: setattr(_thread, "limit", OFF_LOOP_SECONDS))


class Pattern(Parsed):
    """Use it inside `patiently`. A variable that is filled in matches literally."""

    __slots__ = ("_template",)

    def __init__(self, source: str) -> None:
        if not source:
            raise ValueError("an empty pattern matches everything")
        self.source = source
        self._template = Template(source)
        try:
            _compiled(regex.sub(r"\{\{.*?\}\}", "x", source) if "{{" in source else source)
        except (regex.error, RecursionError) as error:
            raise ValueError(f"`{source}` is not a valid regular expression: {error}") from None

    def search(self, text: str, variables: Variables) -> regex.Match[str] | None:
        return search(self._template.text(variables, regex.escape), text)

    def replace(self, text: str, replacement: str) -> str:
        return _compiled(self.source).sub(
            lambda found: replacement if found[0] else "", text, timeout=_limit(), concurrent=True
        )


def search(pattern: str, text: str) -> regex.Match[str] | None:
    """Raises TimeoutError when the pattern is too slow for the thread that it runs on."""
    limit = _limit()
    text = unicodedata.normalize("NFC", text)
    return _compiled(pattern).search(text, timeout=limit, concurrent=limit > ON_LOOP_SECONDS)


async def patiently(work: Callable[[], T]) -> T:
    """Do work that may use patterns. If one is slow, do it again in a thread, with more time."""
    try:
        return work()
    except TimeoutError:
        pass
    try:
        return await asyncio.get_running_loop().run_in_executor(_patient, work)
    except TimeoutError:
        raise PlayError(
            Reason.SLOW_PATTERN,
            f"a regular expression took more than {OFF_LOOP_SECONDS:g}s on this reply; "
            "look for nested repeats such as (a+)+",
        ) from None


def _limit() -> float:
    return getattr(_thread, "limit", ON_LOOP_SECONDS)


@lru_cache(maxsize=16384)
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(unicodedata.normalize("NFC", pattern), cache_pattern=False)
