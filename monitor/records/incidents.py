"""Incidents, what changed underneath a bot, and the notices about both. Times are Unix seconds."""

from dataclasses import dataclass, field
from enum import StrEnum


class IncidentKind(StrEnum):
    REGRESSION = "regression"
    OUTAGE = "outage"
    BLIND = "blind"


class Severity(StrEnum):
    CRITICAL = "critical"
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Resolution(StrEnum):
    RECOVERED = "recovered"
    ACCEPTED = "accepted"
    REMOVED = "removed"


@dataclass(slots=True)
class IncidentCase:
    suite: str
    case: str
    since: float  # the first play that looked wrong
    usual_rate: float | None  # None before a baseline exists
    present_rate: float | None
    plays: int  # how many plays the present rate rests on
    first_bad_play: str | None = None
    last_good_play: str | None = None
    critical: bool = False
    resolved_at: float | None = None


@dataclass(slots=True)
class Incident:
    id: str
    kind: IncidentKind
    bot: str
    severity: Severity
    labels: dict[str, str]
    opened_at: float
    cases: list[IncidentCase]
    cause: str = ""  # in our own words, where the cases do not tell: "the judge has drifted"
    resolved_at: float | None = None
    resolution: Resolution | None = None
    well_at: float | None = None  # when its first case last looked well
    last_fall_at: float = 0.0  # cases that fall much later than this open another incident
    notified_at: float = 0.0
    reopens_until: float = 0.0  # once resolved, a relapse can open it again until then

    @property
    def since(self) -> float:
        return min((case.since for case in self.cases), default=self.opened_at)

    @property
    def open_cases(self) -> list[IncidentCase]:
        return [case for case in self.cases if case.resolved_at is None]


class ChangeKind(StrEnum):
    MODEL = "model"
    FINGERPRINT = "fingerprint"
    VERSION = "version"
    RESPONSE_SHAPE = "response_shape"
    TOOL_RESULT_SHAPE = "tool_result_shape"
    TOOLS = "tools"
    LATENCY = "latency"
    REPLY_LENGTH = "reply_length"
    MARK = "mark"


@dataclass(slots=True)
class ChangeEvent:
    bot: str
    kind: ChangeKind
    at: float
    summary: str  # "model changed from A to B"; never reply text or data values
    suite: str | None = None
    case: str | None = None

    @property
    def summary_with_case(self) -> str:
        return f"{self.summary} ({self.suite}/{self.case})" if self.case else self.summary


class NoticeKind(StrEnum):
    OPENED = "opened"
    REMINDER = "reminder"
    RESOLVED = "resolved"


@dataclass(slots=True)
class Notice:
    """Something about an incident that its receivers are to be told."""

    kind: NoticeKind
    incident: Incident
    at: float
    changes: list[ChangeEvent] = field(default_factory=list)  # those near the onset
