"""What people have told the monitor to do, and why. Times are Unix seconds."""

from dataclasses import dataclass
from enum import StrEnum

from monitor.records.plays import CaseKey


class ControlKind(StrEnum):
    SILENCE = "silence"
    PAUSE = "pause"
    ACCEPT = "accept"


@dataclass(frozen=True, slots=True)
class Scope:
    """An empty part stands for all."""

    bots: tuple[str, ...] = ()
    suites: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()
    incident: str | None = None

    def covers_suite(self, bot: str, suite: str) -> bool:
        return not (self.cases or self.incident) and self._within(bot, suite)

    def covers(self, key: CaseKey, incident: str | None = None) -> bool:
        return (
            self._within(key.bot, key.suite)
            and (not self.cases or key.case in self.cases)
            and self.incident in (None, incident)
        )

    def contains(self, other: "Scope") -> bool:
        pairs = (self.bots, other.bots), (self.suites, other.suites), (self.cases, other.cases)
        return self.incident in (None, other.incident) and all(
            not own or (theirs and set(theirs) <= set(own)) for own, theirs in pairs
        )

    def _within(self, bot: str, suite: str) -> bool:
        return (not self.bots or bot in self.bots) and (not self.suites or suite in self.suites)

    def __str__(self) -> str:
        parts = {"bot": self.bots, "suite": self.suites, "case": self.cases}
        named = [f"{what} {', '.join(names)}" for what, names in parts.items() if names]
        return f"incident {self.incident}" if self.incident else "; ".join(named) or "everything"


@dataclass(slots=True)
class Control:
    id: str
    kind: ControlKind
    scope: Scope
    at: float
    until: float  # for an accept, the same as `at`
    reason: str
    author: str
    ended: str | None = None  # by whom and why, if it was ended early
