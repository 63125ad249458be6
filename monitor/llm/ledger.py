"""What the LLM has cost today, and the verdicts that need not be paid for again."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from monitor.llm.settings import Budget, Role

DAY = 86_400
MAX_VERDICTS = 20_000


class CallResult(StrEnum):
    OK = "ok"
    UNUSABLE = "unusable"  # refused, cut off, empty, or not in the form that was asked for
    TIMEOUT = "timeout"
    RATE_LIMITED = "rate_limited"
    UNAVAILABLE = "unavailable"  # no connection, or an HTTP error

    @property
    def is_free(self) -> bool:
        """Such a call goes back into the budget, or an outage would last until midnight."""
        return self in (CallResult.RATE_LIMITED, CallResult.UNAVAILABLE)


@dataclass(frozen=True, slots=True)
class Call:
    role: Role
    result: CallResult
    input_tokens: int = 0
    output_tokens: int = 0


class Ledger:
    """Within one process, and forgetting all at its end. The daemon's subclass uses the store."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._day = self._calls = self._tokens = 0
        self._verdicts: dict[str, tuple[float, str]] = {}

    async def reserve(self, budget: Budget) -> bool:
        """Count one call, unless the calls or tokens of this UTC day have reached the budget."""
        if (today := int(self._clock() // DAY)) != self._day:
            self._day, self._calls, self._tokens = today, 0, 0
        if self._calls >= budget.calls or self._tokens >= budget.tokens:
            return False
        self._calls += 1
        return True

    async def record(self, call: Call) -> None:
        """A reserved call has ended: count its tokens, or take it back if it was free."""
        self._tokens += call.input_tokens + call.output_tokens
        if call.result.is_free:
            self._calls = max(0, self._calls - 1)

    async def recall(self, key: str) -> str | None:
        """What was remembered under this key (64 hex digits), unless it has expired."""
        expires_at, verdict = self._verdicts.get(key, (0, ""))
        return verdict if self._clock() < expires_at else None

    async def remember(self, key: str, verdict: str, lifetime: float) -> None:
        """Keep a verdict's short text for `lifetime` seconds, or until newer ones push it out."""
        self._verdicts.pop(key, None)
        self._verdicts[key] = self._clock() + lifetime, verdict
        if len(self._verdicts) > MAX_VERDICTS:
            del self._verdicts[next(iter(self._verdicts))]
