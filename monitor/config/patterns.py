"""Users' regular expressions, run so that one that backtracks cannot stall the event loop."""

import asyncio
import math
import re
import threading
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from time import thread_time
from typing import Literal, TypeVar

import regex

from monitor.config.templates import Template, Variables
from monitor.records.outcomes import PlayError, Reason

# CPU seconds for all the patterns of one piece of work together.
FIRST_TRY_SECONDS = 0.005
ONLY_TRY_SECONDS = 0.05
OFF_LOOP_SECONDS = 1.0
# Characters. Any work on more than these is too long for the event loop.
MAX_SIZE_ON_LOOP = 50_000
# Compiling writes out each counted repeat, and has no time limit.
MAX_REPEATS = 100_000
_COUNTED_REPEAT = re.compile(r"(\)?)\{([0-9]{1,20})(?:,[0-9]*)?\}")
_SHORT_TEXT = 1000
_MANY_MARKS = r"([\p{M}\p{Grapheme_Extend}]{32})"

T = TypeVar("T")


class SlowPatternError(PlayError):
    def __init__(self) -> None:
        super().__init__(
            Reason.SLOW_PATTERN,
            "a regular expression ran out of time on this reply; "
            "look for nested repeats such as (a+)+",
        )


class _Budget(threading.local):
    left: float | None = None
    off_loop = False


_budget = _Budget()
# One thread, so that slow patterns together never take more than one core.
_patient = ThreadPoolExecutor(1, "patterns", lambda: setattr(_budget, "off_loop", True))


class Pattern(Template):
    """Use it inside `patiently`. A variable that is filled in matches literally."""

    __slots__ = ()
    kind = "regex"

    def __init__(self, source: str) -> None:
        if not source:
            raise ValueError("an empty pattern matches everything")
        super().__init__(source)
        try:
            _compiled(self.shown(lambda _: "x"))
        except (regex.error, RecursionError) as error:
            raise ValueError(f"`{source}` is not a valid regular expression: {error}") from None

    def search(self, text: str, variables: Variables) -> regex.Match[str] | None:
        filled = self.text(variables, regex.escape)
        if not filled:
            raise PlayError(Reason.TEMPLATE, f"`{self.source}` is empty, and matches everything")
        return search(filled, text)

    def spans(self, composed_text: str) -> list[tuple[int, int]]:
        """Where it matches."""
        finditer = _compiled(self.source).finditer
        return _timed(lambda **limit: [m.span() for m in finditer(composed_text, **limit) if m[0]])


def composed(text: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """Normalising takes time quadratic in a run of combining marks, so a long run is cut up."""
    if len(text) < _SHORT_TEXT or text.isascii():
        return unicodedata.normalize(form, text)
    return "".join([unicodedata.normalize(form, part) for part in regex.split(_MANY_MARKS, text)])


def search(pattern: str, text: str) -> regex.Match[str] | None:
    try:
        compiled = _compiled(pattern)
    except regex.error:
        raise PlayError(Reason.TEMPLATE, "a pattern is not valid once it is filled in") from None
    return _timed(lambda **limit: compiled.search(composed(text), **limit))


async def patiently(work: Callable[[], T], size: int = 0) -> T:
    """Do work that may use patterns. If they are slow, do it again in a thread, with more time.

    `size` is how many characters it has to look at.
    """
    if size <= MAX_SIZE_ON_LOOP:
        try:
            return budgeted(work, FIRST_TRY_SECONDS)
        except SlowPatternError:
            pass
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(_patient, budgeted, work, OFF_LOOP_SECONDS)


def budgeted(work: Callable[[], T], seconds: float = ONLY_TRY_SECONDS) -> T:
    """For work that cannot wait for a thread. Raises SlowPatternError."""
    if _budget.left is not None:
        return work()
    _budget.left = seconds
    try:
        return work()
    finally:
        _budget.left = None


def _timed(match: Callable[..., T]) -> T:
    left = _budget.left
    if left is None:
        return budgeted(lambda: _timed(match))
    if left <= 0:
        raise SlowPatternError
    started = thread_time()
    try:
        return match(timeout=left, concurrent=_budget.off_loop)
    except TimeoutError:
        raise SlowPatternError from None
    finally:
        _budget.left = left - (thread_time() - started)


@lru_cache(maxsize=16384)
def _compiled(pattern: str) -> regex.Pattern[str]:
    if "{" in pattern:
        counts = [(group, int(n) or 1) for group, n in _COUNTED_REPEAT.findall(pattern)]
        of_groups = math.prod(n for group, n in counts if group)
        if of_groups * max([n for group, n in counts if not group], default=1) > MAX_REPEATS:
            raise regex.error(f"its counted repeats multiply past the limit of {MAX_REPEATS:,}")
    return regex.compile(composed(pattern), cache_pattern=False)
