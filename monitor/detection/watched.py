"""What the detector needs to know of the configuration. Build these once for each load."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median
from typing import Self

from monitor.detection.settings import RegressionSettings
from monitor.records.incidents import Severity


@dataclass(frozen=True, slots=True)
class WatchedCase:
    name: str
    fingerprint: str = ""  # changes when the case is edited
    critical: bool = False
    side_effects: bool = False
    min_pass_rate: float | None = None  # None for the suite's


@dataclass(frozen=True)
class WatchedSuite:
    bot: str
    name: str
    interval: float  # mean seconds between scheduled runs
    cases: tuple[WatchedCase, ...]
    settings: RegressionSettings = field(default_factory=RegressionSettings)
    severity: Severity = Severity.ERROR
    labels: Mapping[str, str] = field(default_factory=dict)
    cache_lifetime: float = 0.0  # as stated for the bot; 0 for none
    cron_gaps: tuple[float, ...] = ()  # from each run to the next, until the schedule repeats

    @property
    def gaps(self) -> tuple[float, ...]:
        return self.cron_gaps or (self.interval,)

    @cached_property
    def by_name(self) -> dict[str, WatchedCase]:
        return {case.name: case for case in self.cases}

    @cached_property
    def can_rerun(self) -> bool:
        return any(map(self.reruns, self.by_name))

    def reruns(self, case: str) -> bool:
        return self.settings.rerun and not self.by_name[case].side_effects

    @cached_property
    def settle_time(self) -> float:
        """How long things must look well before they count as recovered."""
        if self.settings.resolve_after is not None:
            return self.settings.resolve_after
        # Half a run short of five, so that a run which starts a little early still counts.
        return max(3 * self.settings.confirm_for, min(4.5 * median(self.gaps), 7200))

    @cached_property
    def longest_lull(self) -> float:
        """The longest pause after which a fault is still taken to be the same one."""
        # Whoever wants a page within seconds wants its end within seconds too.
        hurried = self.settings.confirm_for < 30 or self.settings.resolve_after is not None
        return max(4 * self.settle_time, 0 if hurried else 5400)


@dataclass(frozen=True, slots=True)
class Installation:
    """Everything that shares the budget of false pages."""

    suites: int
    cases: int
    by_bot: Mapping[str, Sequence[WatchedSuite]]

    @classmethod
    def of(cls, suites: Iterable[WatchedSuite]) -> Self:
        suites = list(suites)
        by_bot: dict[str, list[WatchedSuite]] = {}
        for suite in suites:
            by_bot.setdefault(suite.bot, []).append(suite)
        return cls(len(suites), sum(len(suite.cases) for suite in suites), by_bot)
