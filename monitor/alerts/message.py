"""What a receiver is told, whatever its format. Times are Unix seconds."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from monitor.records.incidents import Severity
from monitor.records.notifications import Status


class Kind(StrEnum):
    REGRESSION = "regression"
    OUTAGE = "outage"
    BLIND = "blind"
    NOTICE = "notice"
    CHANGE = "change"
    TEST = "test"


@dataclass(slots=True)
class CaseName:
    suite: str
    case: str


@dataclass(slots=True)
class Replies:
    """All that may quote a conversation. Nothing else in a message does."""

    user: str | None
    first_bad: str | None
    last_good: str | None  # to the same turn
    observed: str | None


@dataclass(slots=True)
class Evidence:
    """From the first bad play of a case."""

    url: str
    replay: str
    reason: str
    detail: str
    turn: int | None
    condition: str | None
    expected: list[str]
    flow: str | None
    tools: list[str]
    session_id: str
    trace_id: str | None
    last_good_url: str | None
    replies: Replies | None


@dataclass(slots=True)
class CaseDetail:
    suite: str
    case: str
    since: float
    usual_rate: float | None
    present_rate: float | None
    plays: int
    critical: bool
    evidence: Evidence | None  # None once the play is no longer stored


@dataclass(slots=True)
class Change:
    kind: str
    at: float
    summary: str


@dataclass(slots=True)
class Message:
    id: str  # the incident's; otherwise the event's
    event_id: str
    status: Status
    kind: Kind
    bot: str | None
    severity: Severity
    summary: str
    url: str
    at: float
    since: float
    labels: dict[str, str] = field(default_factory=dict)
    reminder: bool = False
    resolution: str | None = None
    cases: list[CaseName] = field(default_factory=list)
    details: list[CaseDetail] = field(default_factory=list)  # for the first few cases
    changes: list[Change] = field(default_factory=list)
    runbooks: list[str] = field(default_factory=list)

    def without_replies(self) -> "Message":
        details = [
            replace(detail, evidence=detail.evidence and replace(detail.evidence, replies=None))
            for detail in self.details
        ]
        return replace(self, details=details)

    def as_json(self) -> dict[str, Any]:
        data: dict[str, Any] = _adapter().dump_python(self, mode="json")
        return data

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Message":
        return _adapter().validate_python(data)


@cache
def _adapter() -> TypeAdapter[Message]:
    return TypeAdapter(Message)
