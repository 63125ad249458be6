"""The base of the receivers that are reached over HTTP."""

from contextlib import aclosing
from typing import Self

from pydantic import model_validator

from monitor.alerts.receivers.base import DeliveryError, Receiver
from monitor.config.model import invalid
from monitor.net.access import Access
from monitor.net.client import Client
from monitor.net.pacing import retry_after_seconds
from monitor.net.request import Request
from monitor.records.outcomes import PlayError

_MALFORMED = (400, 413, 422)
_RATE_LIMIT_PAUSE = 30  # for a 429 that names no time


class HttpReceiver(Receiver, Access):
    @model_validator(mode="after")
    def _headers_are_constant(self) -> Self:
        if names := [name for name, value in self.headers.items() if not value.is_constant]:
            raise invalid((("headers", n), "a receiver has no variables to fill in") for n in names)
        return self

    def spacing(self) -> float:
        return self.rate_limit or 0


async def deliver(access: Access, request: Request) -> None:
    """Raises DeliveryError unless the answer is a 2xx."""
    try:
        async with (
            aclosing(Client(access)) as client,
            client.channel().stream(request, check=False) as response,
        ):
            # The status is the acceptance; a fault in the body after it must not cause a repeat.
            if 200 <= response.status < 300:
                return
            await response.read()
    except PlayError as error:
        raise DeliveryError(error.detail) from None
    try:
        response.raise_for_status()
    except PlayError as error:
        wait = retry_after_seconds(response.headers.get("retry-after", ""))
        raise DeliveryError(
            error.with_quote,
            retry_after=_RATE_LIMIT_PAUSE if wait is None and response.status == 429 else wait,
            malformed=response.status in _MALFORMED,
        ) from None
