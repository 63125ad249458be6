"""Access tokens that expire: obtained once for all requests, renewed in time, never shown."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote_plus

from monitor.config import secrets
from monitor.net.access import OAuth2
from monitor.net.request import Request, basic_auth
from monitor.net.response import Response
from monitor.records.outcomes import PlayError, Reason

_ASSUMED_LIFETIME = 300
_RETRY_SECONDS = 2  # everybody who queued behind a failed attempt shares its result
_TOKEN = re.compile(r"[!-~]+")


@dataclass
class _Token:
    text: str
    renew_at: float
    expires_at: float


class Tokens:
    def __init__(self, obtain: Callable[[], Awaitable[Response]]) -> None:
        self._obtain = obtain
        self._lock = asyncio.Lock()
        self._token: _Token | None = None
        self._failure: PlayError | None = None
        self._retry_at = 0.0

    async def get(self) -> str:
        async with self._lock:
            if time.monotonic() >= max(self._token.renew_at if self._token else 0, self._retry_at):
                await self._renew()
            if self._failure and not (self._token and time.monotonic() < self._token.expires_at):
                raise PlayError(self._failure.reason, self._failure.detail, self._failure.quote)
            assert self._token
            return self._token.text

    def reject(self, authorization: str) -> None:
        """The server has refused this header, so its token is not used again."""
        if self._token and authorization == f"Bearer {self._token.text}":
            self._token = None

    async def _renew(self) -> None:
        asked = time.monotonic()
        try:
            with obtaining_token():
                answer = (await self._obtain()).json()
                text = token_in(answer, "access_token")
        except PlayError as error:
            self._failure, self._retry_at = error, time.monotonic() + _RETRY_SECONDS
            return
        stated = str(answer.get("expires_in"))
        lifetime = (
            float(stated) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", stated) else _ASSUMED_LIFETIME
        )
        self._token = _Token(text, asked + lifetime - min(60, lifetime / 2), asked + lifetime)
        self._failure = None
        secrets.register_while(self._token, text)


@contextmanager
def obtaining_token() -> Iterator[None]:
    """Whatever fails in here is no fault of the bot."""
    try:
        yield
    except PlayError as error:
        # An answer that we cannot read may still hold a token, so only a refusal is quoted.
        quote = error.quote if error.reason is Reason.HTTP_STATUS else ""
        raise PlayError(Reason.CREDENTIALS, f"no token: {error.detail}", quote) from None


def token_in(answer: Any, key: str) -> str:
    token = answer.get(key) if isinstance(answer, dict) else None
    if not isinstance(token, str) or not _TOKEN.fullmatch(token):
        raise PlayError(Reason.REPLY_SHAPE, f"the response has no usable `{key}`")
    return token


def client_credentials(settings: OAuth2) -> Request:
    """The token request of RFC 6749, section 4.4."""
    form = {"grant_type": "client_credentials", **settings.params}
    if settings.scope:
        form["scope"] = " ".join(settings.scope)
    if settings.client_auth == "form":
        form |= {"client_id": settings.client_id, "client_secret": settings.client_secret}
    request = Request.form("POST", settings.token_url, form)
    if settings.client_auth == "basic":
        encoded = quote_plus(settings.client_id), quote_plus(settings.client_secret)
        request.headers["authorization"] = basic_auth(*encoded)
    return request
