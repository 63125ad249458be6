"""What was said in a conversation, and what came of it. Times are Unix seconds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from monitor.records.outcomes import Outcome, Reason


class CaseKey(NamedTuple):
    bot: str
    suite: str
    case: str


@dataclass(slots=True)
class Button:
    title: str
    payload: Any = None


@dataclass(slots=True)
class ToolCall:
    name: str
    args: Any = None
    result: Any = None


@dataclass(slots=True)
class Reply:
    """Everything that a bot sent back for one message, whatever its protocol."""

    text: str = ""  # several messages are joined by a newline
    buttons: list[Button] = field(default_factory=list)
    flow: str | None = None
    intent: str | None = None
    handoff: bool = False
    data: dict[str, Any] = field(default_factory=dict)
    tool_calls: list[ToolCall] = field(default_factory=list)
    model: str | None = None
    fingerprint: str | None = None
    version: str | None = None
    trace_id: str | None = None
    tokens: int | None = None
    raw: Any = None  # the decoded response, for `response`, `capture` and `redact`
    latency: float = 0.0  # the bot's time alone
    first_token: float | None = None
    # Mapped fields that were absent or retyped, each with what was received instead. A
    # condition that needs one makes the turn an error.
    unreadable: dict[str, str] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """Roughly how many characters there are to look at."""
        return len(self.text) + len(repr(self.raw))


@dataclass(slots=True)
class Exchange:
    user: str
    reply: Reply | None = None  # None when the bot gave no usable one


@dataclass(slots=True)
class Verdict:
    condition: str  # its key, such as "contains"
    held: bool | None  # None when undecided
    expected: str  # as the suite has it; never holds anything that the bot said
    observed: str  # may quote the bot; for a judged condition, the judge's reason
    reason: Reason | None = None  # why it is undecided
    judged: bool = False  # an LLM had a say in it


@dataclass(slots=True)
class TurnResult:
    exchanges: list[Exchange] = field(default_factory=list)  # several only in a `goal` turn
    verdicts: list[Verdict] = field(default_factory=list)

    @property
    def unmet(self) -> list[Verdict]:
        """The verdicts that did not hold, definite failures first."""
        return sorted([v for v in self.verdicts if not v.held], key=lambda v: v.held is None)


@dataclass(slots=True)
class Play:
    """One case, played once. Redacted by the time it leaves the runner.

    A play stops at the first turn that does not pass, so that is the last of `turns`.
    """

    id: str
    bot: str
    suite: str
    case: str
    session_id: str
    started_at: float
    duration: float = 0.0
    reason: Reason = Reason.OK
    detail: str = ""  # why it did not pass, in our own words
    quote: str = ""  # what the other side said about an error
    greeting: Reply | None = None
    turns: list[TurnResult] = field(default_factory=list)
    teardown_error: str | None = None

    @property
    def key(self) -> CaseKey:
        return CaseKey(self.bot, self.suite, self.case)

    @property
    def outcome(self) -> Outcome:
        return self.reason.outcome

    def as_json(self) -> dict[str, Any]:
        """For orjson, which serialises the records inside."""
        return {"outcome": self.outcome} | {f.name: getattr(self, f.name) for f in fields(self)}

    def exchanges(self) -> Iterator[Exchange]:
        return (exchange for turn in self.turns for exchange in turn.exchanges)

    def replies(self) -> Iterator[Reply]:
        return (exchange.reply for exchange in self.exchanges() if exchange.reply)
