"""What every receiver has in common. A type adds its own keys and implements `send`."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from monitor.alerts.message import Kind, Message
from monitor.config.model import Model
from monitor.config.secrets import scrub
from monitor.config.values import Duration, Name, OneOrMore
from monitor.records.incidents import Severity
from monitor.records.text import one_line

_ANY_CASE = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


class DeliveryError(Exception):
    """The receiver did not accept a message. Its text holds no secret."""

    def __init__(
        self, why: str, *, retry_after: float | None = None, malformed: bool = False
    ) -> None:
        super().__init__(one_line(scrub(why), 500))
        self.retry_after = retry_after  # how long the receiver asks to be left alone
        self.malformed = malformed  # it objects to the request itself


class PartlyDeliveredError(DeliveryError):
    """Some of a receiver's peers accepted the message, and `resend` will serve the others."""


class Route(Model):
    """A message has to match every key that is given, with any of that key's values."""

    severity: OneOrMore[Annotated[Severity, _ANY_CASE]] = Field(
        [], description="Exactly these severities."
    )
    kind: OneOrMore[Annotated[Literal["regression", "outage", "blind", "notice"], _ANY_CASE]] = (
        Field([], description="These kinds of incident; `notice` is for one-off warnings.")
    )
    bot: OneOrMore[Name] = Field([], description="These bots.")
    labels: dict[str, OneOrMore[str]] = Field({}, description="These values of a suite's labels.")


class Receiver(Model):
    type: str = Field(description="The kind of receiver.")
    name: Name = Field(
        "",
        description="Waiting notifications are kept under it. By default the type, then TYPE-2.",
    )
    only: Route = Field(default_factory=Route, description="What it gets; by default everything.")
    include_replies: bool = Field(
        False, description="Whether alerts quote the conversation, which may hold customer data."
    )
    changes: bool = Field(False, description="Whether it gets change events too.")
    timeout: Duration = Field(10, gt=0, le=300, description="For one attempt to deliver.")

    @abstractmethod
    async def send(self, message: Message) -> None:
        """Returns once the receiver has accepted the message. Raises DeliveryError otherwise."""

    def spacing(self) -> float:
        """The seconds to leave between two attempts."""
        return 0

    def resend_interval(self) -> float | None:
        """For a receiver that forgets: how often `resend` is to be called."""
        return None

    async def resend(self, messages: Sequence[Message]) -> None:
        """Repeat the last message of each incident that is open or has just been resolved."""
        for message in messages:
            await self.send(message)

    def wants(self, message: Message) -> bool:
        only = self.only
        if only.bot and message.bot is not None and message.bot not in only.bot:
            return False
        if message.kind is Kind.CHANGE:
            return self.changes
        return (
            (not only.severity or message.severity in only.severity)
            and (not only.kind or message.kind.value in only.kind)
            and all(message.labels.get(name) in values for name, values in only.labels.items())
        )

    def visible(self, message: Message) -> Message:
        return message if self.include_replies else message.without_replies()
