"""What every bot type has in common."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BeforeValidator, Field, field_validator

from monitor.conditions.base import Scene
from monitor.conditions.evaluation import find
from monitor.conditions.registry import Check
from monitor.config.templates import Variables, names_in
from monitor.config.values import Duration, OneOrMore
from monitor.net.access import Access
from monitor.net.client import Client, timed_out
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Button, Exchange, Reply

SYNTHETIC_HEADER = "x-botcanary-synthetic"

# What a bot's own templates can use besides the case's variables.
_CONVERSATION_NAMES = frozenset({"message", "history"})


def _bare_text_is_contained(written: Any) -> Any:
    return {"contains": written} if isinstance(written, str) else written


class BotSettings(Access):
    type: str = Field(description="The protocol that the bot speaks.")
    concurrency: int = Field(
        4, ge=1, le=10_000, description="Conversations at once, in all suites."
    )
    error_when: OneOrMore[
        Annotated[Check, BeforeValidator(_bare_text_is_contained, json_schema_input_type=Any)]
    ] = Field([], description="Texts or conditions that mark a reply as the bot's error message.")
    cache_lifetime: Duration | None = Field(
        None, description="How long the bot repeats a cached answer, if it does."
    )

    @field_validator("error_when")
    @classmethod
    def _asks_nobody(cls, checks: list[Check]) -> list[Check]:
        if any(check.consulted for check in checks):
            raise ValueError("`error_when` can only look at the reply itself")
        return checks

    @abstractmethod
    def exposes(self) -> frozenset[str]:
        """Which of buttons, flow, intent, handoff, data and tool_calls its replies have."""

    @abstractmethod
    def conversation(self, client: Client, variables: Variables) -> "Conversation[Any]":
        """A new conversation. `variables` are the play's, `session_id` among them."""

    def how_to_expose(self, field: str) -> str:
        """A hint for a suite that checks a field which this bot does not expose."""
        return f"the `{self.type}` protocol does not carry it"

    def needed_variables(self) -> frozenset[str]:
        """What its templates need from a case or from `vars`."""
        return names_in(self) - _CONVERSATION_NAMES


@dataclass(frozen=True, slots=True)
class Message:
    text: str
    button: Button | None = None  # if the user pressed one; `text` is then its title


S = TypeVar("S", bound=BotSettings)
T = TypeVar("T")


class Conversation(ABC, Generic[S]):
    """One play's session with a bot. A protocol implements `send`, and maybe `open` and `close`."""

    def __init__(self, settings: S, client: Client, variables: Variables) -> None:
        self.settings = settings
        self.variables = variables
        self.session_id: str = variables["session_id"]  # replace it if the bot hands out its own
        self.channel = client.channel(variables, **{SYNTHETIC_HEADER: "true"})
        self.channel.waits_out_429 = True
        self.history: list[Exchange] = []  # the exchanges before the one being sent
        self._started = 0.0

    def elapsed(self) -> float:
        """The bot's time in this turn so far, without our waits for a token or the rate limit."""
        return self.channel.now() - self._started

    async def open(self) -> Reply | None:
        """Start the session, and return the bot's greeting if it has one."""
        return None

    @abstractmethod
    async def send(self, message: Message) -> Reply:
        """Raises PlayError. Sets the reply's latency only to leave out requests of our own."""

    async def close(self) -> None:
        """End the session. Called after any outcome."""

    async def start(self) -> Reply | None:
        return await self._within_timeout(self.open)

    async def ask(self, message: Message) -> Reply:
        reply = await self._within_timeout(lambda: self.send(message))
        reply.latency = reply.latency or self.elapsed()
        self.history.append(Exchange(message.text, reply))
        return reply

    async def check_for_error(self, reply: Reply) -> None:
        for check in self.settings.error_when:
            finding = await find(check, Scene(reply, self.variables))
            if finding.held:
                raise PlayError(Reason.BOT_ERROR, f"`error_when` matched: {check.expected({})}")
            if finding.reason:
                raise PlayError(finding.reason, "`error_when` is undecided", finding.observed)

    def messages(self, message: Message) -> list[dict[str, str]]:
        """The conversation up to `message`, as OpenAI-style messages for a stateless bot."""
        said = []
        for exchange in self.history:
            assert exchange.reply
            said.append({"role": "user", "content": exchange.user})
            said.append({"role": "assistant", "content": exchange.reply.text})
        return [*said, {"role": "user", "content": message.text}]

    def allow_for_silence(self, seconds: float) -> None:
        """Once the bot has answered, where only a silence can tell that it has finished."""
        deadline = self.channel.deadline
        assert deadline
        deadline.reschedule((deadline.when() or 0) + seconds)

    @staticmethod
    @contextmanager
    def during(step: str) -> Iterator[None]:
        """Names the step in an error, for a request other than the message itself."""
        try:
            yield
        except PlayError as error:
            raise error.during(step) from None

    async def _within_timeout(self, work: Callable[[], Awaitable[T]]) -> T:
        self._started = self.channel.now()
        try:
            async with asyncio.timeout(self.settings.timeout) as self.channel.deadline:
                return await work()
        except TimeoutError:
            raise timed_out(self.settings.timeout) from None
        finally:
            self.channel.deadline = None
