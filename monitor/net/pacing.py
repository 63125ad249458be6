"""How fast requests may go to one server: our own rate limit, and the server's 429s."""

import asyncio
import time
from email.utils import mktime_tz, parsedate_tz

from monitor.config.values import format_duration
from monitor.records.outcomes import PlayError, Reason

MAX_WAIT = 30  # while a longer hold lasts, plays end at once rather than pile up
MAX_HOLD = 600  # so that one wild Retry-After cannot blind us for days


class Pace:
    def __init__(self, interval: float | None) -> None:
        self._interval = interval or 0.0
        self._queue = asyncio.Lock()
        self._next = self._held_until = 0.0
        self._backoff = 1.0

    @property
    def is_free(self) -> bool:
        return not self._interval and self._held_until <= time.monotonic()

    async def wait(self, *, counted: bool) -> None:
        """Until a request may go. Requests that count against the limit go evenly, in order."""
        if counted:
            async with self._queue:
                await asyncio.sleep(self._next - time.monotonic())
                await self._sit_out_hold()
                self._next = time.monotonic() + self._interval
        else:
            await self._sit_out_hold()

    def refused(self, retry_after: str) -> None:
        """Hold back every request, for as long as the server asks or else ever longer."""
        now = time.monotonic()
        seconds = retry_after_seconds(retry_after)
        if seconds is None:
            if now < self._held_until:
                return  # it was sent along with the request that began this hold
            seconds, self._backoff = self._backoff, min(self._backoff * 2, 2 * MAX_WAIT)
        self._held_until = max(self._held_until, now + min(seconds, MAX_HOLD))

    def accepted(self) -> None:
        self._backoff = 1.0

    async def _sit_out_hold(self) -> None:
        while (left := self._held_until - time.monotonic()) > 0:
            if left > MAX_WAIT:
                detail = f"after an HTTP 429, nothing is sent for another {format_duration(left)}"
                raise PlayError(Reason.RATE_LIMITED, detail)
            await asyncio.sleep(left)


def retry_after_seconds(header: str) -> float | None:
    """Retry-After is seconds or a date."""
    try:
        date = parsedate_tz(header)
        seconds = mktime_tz(date) - time.time() if date else float(header)
    except (ValueError, OverflowError):
        return None
    return seconds if seconds >= 0 else None
