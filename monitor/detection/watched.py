"""What the detector needs to know of the configuration. Build these once for each load."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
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

    @cached_property
    def by_name(self) -> dict[str, WatchedCase]:
        return {case.name: case for case in self.cases}

    @cached_property
    def settle_time(self) -> float:
        """How long things must look well before they count as recovered."""
        if self.settings.resolve_after is not None:
            return self.settings.resolve_after
        # Half a run short of five, so that a run which starts a little early still counts.
        return max(3 * self.settings.confirm_for, min(4.5 * self.interval, 7200))


@dataclass(frozen=True, slots=True)
class Installation:
    """Everything that shares the budget of false pages."""

    suites: int
    cases: int
    cases_by_bot: Mapping[str, int]

    @classmethod
    def of(cls, suites: Iterable[WatchedSuite]) -> Self:
        suites = list(suites)
        cases: Counter[str] = Counter()
        for suite in suites:
            cases[suite.bot] += len(suite.cases)
        return cls(len(suites), cases.total(), cases)
