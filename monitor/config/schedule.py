"""A suite's `schedule`: an interval, or a cron expression."""

from datetime import UTC, datetime

from monitor.config.parsed import Parsed
from monitor.config.values import parse_duration

_CRON_WORDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}


class Schedule(Parsed):
    """Exactly one of `interval` (seconds) and `cron` (five fields) is set."""

    __slots__ = ("cron", "interval")

    def __init__(self, source: str) -> None:
        self.source = source
        self.interval: float | None = None
        self.cron: str | None = None
        fields = _CRON_WORDS.get(source.lower(), source).split()
        if len(fields) < 5 and "*" not in source:
            self.interval = parse_duration(source)
            if self.interval < 1:
                raise ValueError("the shortest schedule is 1s")
        else:
            self.cron = " ".join(fields)
            _check_cron(self.cron)


def _check_cron(expression: str) -> None:
    from cronsim import CronSim, CronSimError

    if len(expression.split()) != 5:
        raise ValueError(
            f"`{expression}` needs five fields (minute hour day month weekday); "
            "for less than a minute, write an interval such as 30s"
        )
    try:
        next(CronSim(expression, datetime.now(UTC)))
    except CronSimError as error:
        raise ValueError(f"`{expression}` is not a valid cron schedule: {error}") from None
    except StopIteration:
        raise ValueError(f"the cron schedule `{expression}` is never due") from None
