"""When a suite is due. It follows from the clock and the suite's name, so all replicas agree."""

import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from itertools import islice, pairwise, takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim

from monitor.config.schedule import Schedule

_WEEK = 7 * 86400
_LONGEST_CLOCK_CHANGE = 2 * 3600
_MOST_COUNTED = 10_000


class Timetable(ABC):
    @abstractmethod
    def after(self, time: float) -> float:
        """The first due time later than this."""

    @abstractmethod
    def latest(self, time: float) -> float:
        """The last due time not later than this."""

    @abstractmethod
    def count_between(self, start: float, end: float) -> int:
        """How many due times lie strictly between the two."""

    @abstractmethod
    def done_before_start(self, now: float) -> float:
        """The last due time that a suite which is first seen now has no need to play."""

    @property
    @abstractmethod
    def gaps(self) -> tuple[float, ...]:
        """The seconds from each due time to the next, until the schedule repeats."""

    @cached_property
    def mean_interval(self) -> float:
        return sum(self.gaps) / len(self.gaps)


@lru_cache(maxsize=8192)
def timetable(schedule: str, timezone: str, key: tuple[str, str]) -> Timetable:
    parsed = Schedule(schedule)
    if parsed.cron:
        return _Cron(parsed.cron, ZoneInfo(timezone))
    assert parsed.interval
    return _Interval(parsed.interval, "/".join(key))


class _Interval(Timetable):
    """In whole milliseconds, so that a due time survives the store and compares equal."""

    def __init__(self, seconds: float, name: str) -> None:
        self._step = round(seconds * 1000)
        self._offset = zlib.crc32(name.encode()) % self._step  # staggers the suites

    def after(self, time: float) -> float:
        return self._due(self._slot(time) + 1)

    def latest(self, time: float) -> float:
        return self._due(self._slot(time))

    def count_between(self, start: float, end: float) -> int:
        return max(0, self._slot(end - 0.001) - self._slot(start))

    def done_before_start(self, now: float) -> float:
        return self._due(self._slot(now) - 1)

    @property
    def gaps(self) -> tuple[float, ...]:
        return (self._step / 1000,)

    def _slot(self, time: float) -> int:
        return (math.floor(time * 1000 + 0.01) - self._offset) // self._step

    def _due(self, slot: int) -> float:
        return (slot * self._step + self._offset) / 1000


class _Cron(Timetable):
    def __init__(self, expression: str, zone: ZoneInfo) -> None:
        self._expression = expression
        self._zone = zone

    def after(self, time: float) -> float:
        return next(self._later_than(time))

    def latest(self, time: float) -> float:
        # Backwards, cronsim and daylight saving do not always agree with forwards.
        start = datetime.fromtimestamp(time - _LONGEST_CLOCK_CHANGE, self._zone)
        before = next(CronSim(self._expression, start, reverse=True)).timestamp()
        return max(takewhile(lambda due: due <= time, self._later_than(before)), default=before)

    def count_between(self, start: float, end: float) -> int:
        between = takewhile(lambda due: due < end, self._later_than(start))
        return sum(1 for _ in islice(between, _MOST_COUNTED))

    def done_before_start(self, now: float) -> float:
        # A minute's grace, for a `serve --once` that the same cron line starts.
        return self.latest(now - 60)

    @property
    def gaps(self) -> tuple[float, ...]:
        return _gaps(self._expression)

    def _later_than(self, time: float) -> Iterator[float]:
        for due in CronSim(self._expression, datetime.fromtimestamp(time, self._zone)):
            if due.timestamp() > time:  # within the repeated autumn hour it can look back
                time = due.timestamp()
                yield time


@lru_cache(maxsize=256)
def _gaps(expression: str) -> tuple[float, ...]:
    """Over at least a week, from a fixed date: the detector's thresholds must not wander."""
    dues = (due.timestamp() for due in CronSim(expression, datetime(2027, 1, 1, tzinfo=UTC)))
    times = [next(dues)]
    while times[-1] - times[0] < _WEEK:
        times.append(next(dues))
    return tuple(later - earlier for earlier, later in pairwise(times))
