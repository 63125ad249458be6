"""What the detector is told about a batch of plays, and what it answers."""

from dataclasses import dataclass, field
from enum import StrEnum

from monitor.records.incidents import ChangeEvent, Incident, Notice


class Source(StrEnum):
    SCHEDULED = "scheduled"  # one whole run of the suite
    RERUN = "rerun"  # the plays that a `Rerun` asked for, or that a person did
    CALIBRATION = "calibration"  # teaches the baseline, and is no evidence


@dataclass(frozen=True, slots=True)
class Rerun:
    """Play each of these cases once more, and hand the plays to `observe` as one batch."""

    cases: tuple[str, ...]
    not_before: float


@dataclass(frozen=True, slots=True)
class Rejudge:
    """Judge these stored, passing plays again, past any cache, and call `observe_rejudged`."""

    plays: tuple[str, ...]
    not_before: float


@dataclass(frozen=True, slots=True)
class FollowUps:
    """All that is pending for one suite. It replaces whatever was pending before."""

    rerun: Rerun | None = None
    rejudge: Rejudge | None = None

    @property
    def due_at(self) -> float | None:
        return min((each.not_before for each in (self.rerun, self.rejudge) if each), default=None)


@dataclass(slots=True)
class Decision:
    """To be stored in the same transaction as the states, which were changed in place."""

    notices: list[Notice] = field(default_factory=list)
    # Opened, updated or resolved. An id can open again soon after it resolved, in a relapse.
    incidents: list[Incident] = field(default_factory=list)
    changes: list[ChangeEvent] = field(default_factory=list)
    follow_ups: FollowUps = FollowUps()
    # Other suites of the bot, whose follow-ups are now due.
    witnesses: list[str] = field(default_factory=list)
