"""What Chat Completions and Responses have in common."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from monitor.bots.fields import MALFORMED
from monitor.net.response import parse_json
from monitor.net.streams import Event
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import ToolCall
from monitor.records.text import as_text


@dataclass(slots=True)
class FunctionCall:
    id: str
    name: str
    arguments: Any  # JSON text, which may be invalid

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise TypeError("a name")


@dataclass(slots=True)
class Completion:
    text: str
    calls: list[FunctionCall]
    items: list[dict[str, Any]]  # how it stands in the history
    is_cut: bool
    id: str | None
    model: str | None
    tokens: int | None
    fingerprint: str | None = None
    hosted_calls: list[ToolCall] = field(default_factory=list)  # answered by the API itself


class Api(ABC):
    path: str
    max_tokens_as: str

    @abstractmethod
    def body(
        self, system: str | None, items: list[dict[str, Any]], *, stream: bool
    ) -> dict[str, Any]: ...

    @abstractmethod
    def tool(self, function: dict[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    def tool_result(self, call_id: str, result: str) -> dict[str, Any]: ...

    @abstractmethod
    async def gather(self, events: AsyncIterator[Event], on_token: Callable[[], None]) -> Any:
        """A stream, as the response that would have come without streaming."""

    @abstractmethod
    def read(self, response: Any) -> Completion:
        """Raises PlayError, or one of MALFORMED."""


def total_tokens(response: Any) -> int | None:
    total = (response.get("usage") or {}).get("total_tokens")
    return total if isinstance(total, int) else None


def raise_if_error(value: Any, reason: Reason) -> None:
    if isinstance(value, dict) and (value.get("error") or value.get("type") == "error"):
        raise PlayError(reason, "the API reported an error", as_text(value.get("error") or value))


@contextmanager
def reading(event: Event) -> Iterator[Any]:
    """An event's data. An error in it, or a shape that the block cannot read, breaks the stream."""
    if event.name == "error":
        raise PlayError(Reason.BROKEN_STREAM, "the stream carried an error", event.data)
    unreadable = PlayError(Reason.BROKEN_STREAM, "the stream holds an unreadable event", event.data)
    try:
        data = parse_json(event.data or "{}")
    except PlayError as error:
        raise (unreadable if error.reason is Reason.REPLY_SHAPE else error) from None
    raise_if_error(data, Reason.BROKEN_STREAM)
    try:
        yield data
    except MALFORMED:
        raise unreadable from None


def filtered(text: str) -> PlayError:
    return PlayError(Reason.BOT_ERROR, "the API's content filter stopped the answer", text)
