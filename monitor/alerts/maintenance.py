"""Maintenance windows: planned times in which incidents are muted."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, model_validator

from monitor.config.model import Model, invalid
from monitor.config.schedule import Schedule
from monitor.config.values import Duration, Name, OneOrMore, Text, TimeZone


def _moment(written: object) -> datetime:
    try:
        return datetime.fromisoformat(str(written))
    except ValueError:
        raise ValueError(f"`{written}` is not a time; write it like 2027-03-14 22:00") from None


Moment = Annotated[datetime, BeforeValidator(_moment, json_schema_input_type=str)]


class Window(Model):
    reason: Text = Field(description="Shown wherever the window mutes something.")
    start: Moment | None = Field(None, description="When a one-off window begins.")
    end: Moment | None = Field(None, description="When it ends, unless `duration` is given.")
    cron: Schedule | None = Field(None, description="When a recurring window begins.")
    duration: Duration | None = Field(None, gt=0, description="How long it lasts.")
    timezone: TimeZone = Field("UTC", description="For `cron`, and for times without an offset.")
    bot: OneOrMore[Name] = Field([], description="Only these bots.")
    suite: OneOrMore[Name] = Field([], description="Only these suites.")

    @model_validator(mode="after")
    def _begins_and_ends(self) -> Self:
        given = {key for key in ("start", "end", "cron", "duration") if getattr(self, key)}
        if given not in ({"start", "end"}, {"start", "duration"}, {"cron", "duration"}):
            raise ValueError(
                "a window needs `start` with `end` or `duration`, or `cron` with `duration`"
            )
        if self.cron and not self.cron.cron:
            raise invalid([(("cron",), "`cron` needs five fields, such as 0 2 * * sun")])
        if self.start and self.end and self._seconds(self.end) <= self._seconds(self.start):
            raise invalid([(("end",), "`end` is not after `start`")])
        return self

    def end_if_open(self, now: float) -> float | None:
        start = self._seconds(self.start) if self.start else self._last_start(now)
        end = self._seconds(self.end) if self.end else start + (self.duration or 0)
        return end if start <= now < end else None

    def _seconds(self, moment: datetime) -> float:
        return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(self.timezone)).timestamp()

    def _last_start(self, now: float) -> float:
        from cronsim import CronSim

        assert self.cron and self.cron.cron
        # From within the hour that autumn repeats, cronsim would miss a start in its first pass.
        later = datetime.fromtimestamp(int(now) + 3601, ZoneInfo(self.timezone))
        starts = (each.timestamp() for each in CronSim(self.cron.cron, later, reverse=True))
        return next(start for start in starts if start <= now)


@dataclass(frozen=True, slots=True)
class Muting:
    reason: str
    until: float


def muting(windows: Iterable[Window], bot: str, suite: str, now: float) -> Muting | None:
    """Of the windows that mute this suite now, the one that ends last."""
    found = [
        Muting(window.reason, end)
        for window in windows
        if (not window.bot or bot in window.bot)
        and (not window.suite or suite in window.suite)
        and (end := window.end_if_open(now)) is not None
    ]
    return max(found, key=lambda each: each.until, default=None)
