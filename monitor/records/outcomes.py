"""How a play can end, and why."""

from collections.abc import Mapping
from enum import StrEnum


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"
    INCONCLUSIVE = "inconclusive"


def pass_ratio(totals: Mapping[Outcome, int]) -> float | None:
    """Inconclusive plays are left out. None when nothing was decided."""
    passed = totals.get(Outcome.PASS, 0)
    decided = passed + totals.get(Outcome.FAIL, 0) + totals.get(Outcome.ERROR, 0)
    return passed / decided if decided else None


class Reason(StrEnum):
    """The fixed set of reasons. Each belongs to exactly one outcome."""

    outcome: Outcome
    meaning: str

    def __new__(cls, value: str, outcome: str = "", meaning: str = "") -> "Reason":
        member = str.__new__(cls, value)
        member._value_ = value
        member.outcome = Outcome(outcome)
        member.meaning = meaning
        return member

    OK = "ok", "pass", "every condition held"
    CONDITION = "condition", "fail", "the bot answered, and a condition did not hold"

    CONNECTION = "connection", "error", "the bot could not be reached, or dropped the connection"
    TIMEOUT = "timeout", "error", "the whole turn took longer than the bot's `timeout`"
    HTTP_STATUS = "http_status", "error", "the bot answered with a status other than 2xx or 429"
    BROKEN_STREAM = "broken_stream", "error", "a stream was cut, or carried an error"
    REPLY_SHAPE = "reply_shape", "error", "the reply is unreadable, or a field is gone or retyped"
    REPLY_SIZE = "reply_size", "error", "the reply is larger or nested deeper than the limit"
    BOT_ERROR = "bot_error", "error", "the bot reported an error in a 200, or matched `error_when`"

    RATE_LIMITED = "rate_limited", "inconclusive", "the bot answered 429"
    CREDENTIALS = "credentials", "inconclusive", "our token could not be obtained or renewed"
    OWN_NETWORK = "own_network", "inconclusive", "our proxy is unusable, or we ran out of sockets"
    SETUP = "setup", "inconclusive", "a `setup` request failed"
    BACKEND = "backend", "inconclusive", "the back end of an `http` condition did not answer"
    JUDGE = "judge", "inconclusive", "the judge or the embeddings gave no usable answer"
    GENERATOR = "generator", "inconclusive", "the generated user gave no usable message"
    BUDGET = "budget", "inconclusive", "the day's LLM budget is spent"
    TEMPLATE = "template", "inconclusive", "a template could not be filled, so nothing was sent"
    SLOW_PATTERN = "slow_pattern", "inconclusive", "a regular expression ran out of time"
    DEADLINE = "deadline", "inconclusive", "the run reached its deadline before this case ended"
    INTERNAL = "internal", "inconclusive", "a fault in botcanary or in a plug-in"


class PlayError(Exception):
    """Ends a play early. The reason says whose fault it is.

    `detail` is in our own words and may go into any alert. What the other side said belongs in
    `quote`, which reaches only receivers with `include_replies`.
    """

    def __init__(self, reason: Reason, detail: str, quote: str = "") -> None:
        super().__init__(detail)
        self.reason = reason
        self.detail = detail
        self.quote = quote

    def during(self, step: str) -> "PlayError":
        return PlayError(self.reason, f"{step}: {self.detail}", self.quote)

    @property
    def with_quote(self) -> str:
        return f"{self.detail}: {self.quote}" if self.quote else self.detail
