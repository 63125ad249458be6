"""Wakes each suite when it is due. What there is to do, the store decides."""

import asyncio
import logging
import math
import time
from datetime import UTC, datetime

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger

from monitor.records.runs import SuiteKey
from monitor.store.errors import StoreError
from monitor.watch.timetable import Timetable
from monitor.watch.watch import RETRY_SECONDS, Watch

log = logging.getLogger(__name__)

_STUCK_SECONDS = 30
_PAST_DEADLINE_SECONDS = 600  # for a teardown and the commit
_START_GAP_SECONDS = 0.1
_CLOCK_STEP_SECONDS = 2


class _Due(BaseTrigger):  # type: ignore[misc]
    def __init__(self, timetable: Timetable) -> None:
        self._timetable = timetable

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
        return _moment(self._timetable.after(max(previous or now, now).timestamp()))


class Scheduler:
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        watch.commit_patience = math.inf  # a dropped run would be played over and over
        # By default APScheduler drops a job that is a second late, and uses the host's time zone.
        self._jobs = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        self._known_since: dict[SuiteKey, float] = {}
        self._workers: dict[SuiteKey, asyncio.Task[None]] = {}
        self._woken: set[SuiteKey] = set()
        self._crashed: set[SuiteKey] = set()
        self._give_up_at: dict[SuiteKey, float] = {}
        self._ticked_at = time.monotonic()

    @property
    def trouble(self) -> str | None:
        now = time.monotonic()
        if now - self._ticked_at > _STUCK_SECONDS:
            return "the scheduler is stuck"
        hung = ["/".join(key) for key, limit in self._give_up_at.items() if now > limit]
        if hung and not self._watch.store.trouble:  # a restart would not mend the store
            return f"a run of {hung[0]} hangs past its deadline"
        return None

    async def run(self) -> None:
        """Until it is cancelled, which ends the runs under way without recording them."""
        self._jobs.start()
        self.reschedule()
        try:
            await self._follow_the_clock()
        finally:
            self._jobs.remove_all_jobs()
            self._jobs.shutdown(wait=False)
            self._known_since.clear()
            workers = list(self._workers.values())
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)

    def reschedule(self) -> None:
        """Follow the present plan. Due times come from the clock, so this resets no timer."""
        now, suites = self._watch.clock(), self._watch.plan.suites
        self._known_since = {key: self._known_since.get(key, now) for key in suites}
        self._jobs.remove_all_jobs()
        self._jobs.add_job(self._tick, "interval", seconds=1)
        for n, (key, planned) in enumerate(suites.items()):
            self._jobs.add_job(self._wake, _Due(planned.timetable), [key])
            gap = min(_START_GAP_SECONDS, planned.timetable.mean_interval / len(suites))
            self._wake_at(key, now + n * gap)

    async def follow_up(self, keys: list[SuiteKey]) -> None:
        """A suite whose run crashed waits for its due time, or it would be played over and over."""
        for key in keys:
            if key not in self._crashed and key not in self._workers:
                await self._wake(key)

    async def _tick(self) -> None:
        self._ticked_at = time.monotonic()

    async def _follow_the_clock(self) -> None:
        """APScheduler would sleep through all the time by which the clock was set back."""
        while True:
            offset = self._watch.clock() - time.monotonic()
            await asyncio.sleep(1)
            if abs(step := self._watch.clock() - time.monotonic() - offset) > _CLOCK_STEP_SECONDS:
                log.warning("the clock jumped by %+.0fs", step)
                self._known_since.clear()
                self.reschedule()

    def _wake_at(self, key: SuiteKey, at: float) -> None:
        self._jobs.add_job(
            self._wake, "date", [key], run_date=_moment(at), id=repr(key), replace_existing=True
        )

    async def _wake(self, key: SuiteKey) -> None:
        """A suite has one worker, so runs never overlap; wakings during a run add up to one."""
        if key in self._known_since:
            self._woken.add(key)
            if key not in self._workers:
                self._workers[key] = asyncio.create_task(self._work(key))

    async def _work(self, key: SuiteKey) -> None:
        try:
            while key in self._woken:
                self._woken.discard(key)
                again_at = await self._advance(key)
                if again_at is not None and again_at <= self._watch.clock():
                    self._woken.add(key)
                elif again_at is not None:
                    self._wake_at(key, again_at)
        finally:
            del self._workers[key]

    async def _advance(self, key: SuiteKey) -> float | None:
        planned, known_since = self._watch.plan.suites.get(key), self._known_since.get(key)
        if planned is None or known_since is None:
            return None
        self._give_up_at[key] = time.monotonic() + planned.deadline + _PAST_DEADLINE_SECONDS
        self._crashed.discard(key)
        try:
            return await self._watch.advance(key, side_effects_from=known_since)
        except StoreError:
            return self._watch.clock() + RETRY_SECONDS  # the daemon logs the store's trouble once
        except Exception:
            log.exception("a fault in botcanary ended a run of %s/%s", *key)
            self._crashed.add(key)
            return None
        finally:
            del self._give_up_at[key]


def _moment(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC)
