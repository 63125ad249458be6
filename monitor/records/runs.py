"""Runs, and what is added up over a suite's runs. Times are Unix seconds."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from monitor.records.outcomes import Outcome, Reason
from monitor.records.plays import Play

SuiteKey = tuple[str, str]  # bot, suite

LATENCY_BOUNDS = (0.05, 0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 30, 60, 120)


class RunKind(StrEnum):
    SCHEDULED = "scheduled"
    RERUN = "rerun"
    MANUAL = "manual"
    CALIBRATION = "calibration"


@dataclass(slots=True)
class Run:
    id: str
    bot: str
    suite: str
    kind: RunKind
    started_at: float
    due_at: float | None = None
    finished_at: float | None = None  # None while a manual run is under way, or if it was lost
    reasons: dict[str, Reason] = field(default_factory=dict)  # how each case ended

    @property
    def outcomes(self) -> Counter[Outcome]:
        return Counter(reason.outcome for reason in self.reasons.values())


@dataclass(slots=True)
class CaseSummary:
    results: dict[Outcome, int] = field(default_factory=dict)  # of scheduled plays
    reason: Reason | None = None  # of the latest scheduled play
    play: str | None = None  # its id
    baseline: float | None = None
    flaky: bool = False
    suspect: bool = False


@dataclass(slots=True)
class SuiteSummary:
    """All that the metrics, `status` and the overview need of a suite, kept ready."""

    cases: dict[str, CaseSummary] = field(default_factory=dict)
    last_run: str | None = None  # the latest scheduled one
    last_run_at: float | None = None
    last_run_cases: list[str] = field(default_factory=list)
    baseline: float | None = None
    cache_lifetime: float | None = None  # as noticed from the plays
    runs: int = 0
    skipped_runs: int = 0
    reruns: int = 0
    failed_teardowns: int = 0
    reasons: dict[Reason, int] = field(default_factory=dict)
    latency_counts: list[int] = field(default_factory=lambda: [0] * (len(LATENCY_BOUNDS) + 1))
    latency_sum: float = 0.0
    kept_plays: list[str] = field(default_factory=list)  # the last good and first bad ones

    @property
    def latest(self) -> Counter[Outcome]:
        """The outcomes of the latest scheduled run, among the cases that still exist."""
        reasons = (self.cases[name].reason for name in self.last_run_cases if name in self.cases)
        return Counter(reason.outcome for reason in reasons if reason)

    def keep_only(self, names: Sequence[str]) -> None:
        self.cases = {name: self.cases.get(name) or CaseSummary() for name in names}

    def add(self, run: Run, plays: Sequence[Play]) -> None:
        self.failed_teardowns += sum(play.teardown_error is not None for play in plays)
        if run.kind is RunKind.RERUN:
            self.reruns += len(plays)
        if run.kind is not RunKind.SCHEDULED:
            return  # extra plays go to suspect cases, and would bias every rate
        assert run.finished_at is not None
        self.runs += 1
        self.last_run, self.last_run_at = run.id, run.finished_at
        self.last_run_cases = [play.case for play in plays]
        for play in plays:
            case = self.cases.setdefault(play.case, CaseSummary())
            case.results[play.outcome] = case.results.get(play.outcome, 0) + 1
            case.reason, case.play = play.reason, play.id
            self.reasons[play.reason] = self.reasons.get(play.reason, 0) + 1
            for reply in play.replies():
                self.latency_counts[bisect_left(LATENCY_BOUNDS, reply.latency)] += 1
                self.latency_sum += reply.latency
