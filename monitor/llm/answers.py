"""What came back from an LLM, or why nothing of use did."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from monitor.llm.ledger import CallResult

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Answer(Generic[T]):
    content: T
    input_tokens: int
    output_tokens: int = 0
    flaw: str | None = None  # why it cannot be used, although it has to be paid for


class CallError(Exception):
    """As in PlayError, `detail` is in our own words and `quote` in the other side's."""

    def __init__(
        self,
        detail: str,
        quote: str = "",
        result: CallResult = CallResult.UNUSABLE,
        retry_after: float | None = 0,  # None when another attempt cannot help
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.quote = quote
        self.result = result
        self.retry_after = retry_after
