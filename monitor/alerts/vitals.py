"""The daemon's own signs of life: crashes and check-ins for Sentry, and the heartbeat."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from monitor.alerts.receivers.base import DeliveryError
from monitor.alerts.receivers.http import deliver
from monitor.alerts.settings import AlertSettings, Heartbeat
from monitor.config.schedule import Schedule
from monitor.net.request import Request

if TYPE_CHECKING:
    from monitor.alerts.sentry import CheckIn, SentryReporter

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class RunReport:
    started_at: float
    check_in: "CheckIn | None"


class Vitals:
    """Does nothing where `sentry` and `heartbeat` are not set. No method waits on the loop."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._sentry: SentryReporter | None = None
        self._heartbeat: Heartbeat | None = None
        self._beat: asyncio.Task[None] | None = None
        self._beat_at = -math.inf

    async def configure(self, settings: AlertSettings) -> None:
        """At start and after a reload. Errors logged with an exception then go to Sentry."""
        self._heartbeat = settings.heartbeat
        old = self._sentry
        if settings.sentry == (old.settings if old else None):
            return
        self._sentry = await asyncio.to_thread(self._reporter, settings)
        if old:
            await asyncio.to_thread(old.stop, 1)

    def run_started(
        self, bot: str, suite: str, schedule: Schedule, timezone: str, deadline: float
    ) -> RunReport:
        """For each scheduled run, also one that a pause leaves out. `deadline` is in seconds."""
        sentry = self._sentry
        check_in = sentry.check_in(bot, suite, schedule, timezone, deadline) if sentry else None
        return RunReport(self._clock(), check_in)

    def run_finished(self, run: RunReport, *, ok: bool = True) -> None:
        """`ok` says that the monitor did its job, however the bot did. Call it on the loop."""
        now = self._clock()
        if self._sentry and run.check_in:
            self._sentry.check_out(run.check_in, ok=ok, duration=now - run.started_at)
        heartbeat = self._heartbeat
        if not ok or not heartbeat or (self._beat and not self._beat.done()):
            return
        # Runs that are `every` apart end a little more or less than that apart.
        if abs(now - self._beat_at) >= max(0.9 * heartbeat.every, heartbeat.rate_limit or 0):
            self._beat_at = now
            self._beat = asyncio.create_task(_send_heartbeat(heartbeat))

    async def aclose(self, limit: float = 2) -> None:
        """Send what is waiting, for about `limit` seconds at most, and stop."""
        sentry, self._sentry = self._sentry, None
        waiting = [self._beat] if self._beat else []
        if sentry:
            waiting.append(asyncio.create_task(asyncio.to_thread(sentry.stop, limit)))
        if waiting:
            _, late = await asyncio.wait(waiting, timeout=limit + 0.5)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    def _reporter(self, settings: AlertSettings) -> "SentryReporter | None":
        if settings.sentry is None:
            return None
        from monitor.alerts.sentry import SentryReporter

        return SentryReporter(settings.sentry, self._clock)


async def _send_heartbeat(heartbeat: Heartbeat) -> None:
    try:
        await deliver(heartbeat, Request("GET", heartbeat.url))
    except DeliveryError as error:
        log.warning("the heartbeat was not accepted: %s", error)
