"""Sends requests. Whatever goes wrong on the way comes out as a PlayError with its reason."""

import asyncio
import ssl
import zlib
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache
from urllib.request import getproxies_environment, proxy_bypass

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from monitor.config import secrets
from monitor.config.templates import Variables
from monitor.config.values import format_duration
from monitor.net.access import Access
from monitor.net.request import Request, fill_headers
from monitor.net.response import Response
from monitor.records.outcomes import PlayError, Reason

# Servers drop idle connections without notice; a request on one would look like their fault.
_KEEP_ALIVE_SECONDS = 1
_MAX_HEADER_BYTES = 64 * 1024
_NETWORK_ERRORS = (
    httpx.TransportError,
    aiohttp.ClientError,
    aiohttp.http.HttpProcessingError,
    OSError,
    UnicodeError,  # a status line that is not UTF-8
)

_parse_url = lru_cache(maxsize=256)(httpx.URL)


class Client:
    """The connections to one bot, back end or receiver. It holds no cookies and never retries.

    Requests go straight to httpx's transport: its client would add a shared cookie jar,
    unbounded decompression and log lines with the full URL.
    """

    def __init__(self, access: Access) -> None:
        self.access = access
        self._session: aiohttp.ClientSession | None = None
        self._transports: dict[tuple[str, str], AiohttpTransport] = {}

    def channel(self, variables: Variables | None = None, **headers: str) -> "Channel":
        """A line of requests that share cookies and the headers filled from `variables`."""
        return Channel(self, variables or {}, headers)

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()

    def transport(self, url: httpx.URL) -> AiohttpTransport:
        key = url.scheme, url.host
        if key not in self._transports:
            proxy = self.access.proxy or _proxy_from_environment(url)
            self._transports[key] = AiohttpTransport(
                verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # unused: the session has its own
                proxy=httpx.Proxy(proxy) if proxy else None,
                client=self.session(),
            )
        return self._transports[key]

    def session(self) -> aiohttp.ClientSession:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    limit=0,  # waiting for a connection would count as the bot's latency
                    keepalive_timeout=_KEEP_ALIVE_SECONDS,
                    ssl=self.access.tls.context if self.access.tls else True,
                ),
                cookie_jar=aiohttp.DummyCookieJar(),
                max_field_size=_MAX_HEADER_BYTES,
            )
        return self._session


class Channel:
    def __init__(self, client: Client, variables: Variables, headers: dict[str, str]) -> None:
        self.client = client
        self.variables = variables
        self._headers = {"user-agent": "botcanary", "accept": "*/*", **headers}
        self._cookies: httpx.Cookies | None = None

    async def fetch(self, request: Request, *, check: bool = True) -> Response:
        """The whole response. With `check`, any status but 2xx raises."""
        async with self.stream(request, check=check) as response:
            await response.read()
        return response

    @asynccontextmanager
    async def stream(self, request: Request, *, check: bool = True) -> AsyncIterator[Response]:
        """The response with its body unread. The time limit covers the whole block."""
        access = self.client.access
        prepared = self._prepare(request)
        try:
            async with asyncio.timeout(access.timeout):
                raw = await self.client.transport(prepared.url).handle_async_request(prepared)
                try:
                    if "set-cookie" in raw.headers:
                        self._cookies = self._cookies or httpx.Cookies()
                        self._cookies.extract_cookies(raw)
                    response = Response(raw, access.max_reply_size)
                    if check and not 200 <= response.status < 300:
                        await response.read()
                        response.raise_for_status()
                    yield response
                finally:
                    await raw.aclose()
        except TimeoutError:
            raise timed_out(access.timeout) from None
        except zlib.error:
            raise PlayError(Reason.REPLY_SHAPE, "the response cannot be decompressed") from None
        except _NETWORK_ERRORS as error:
            raise _connection_error(prepared.url, error) from None

    def _prepare(self, request: Request) -> httpx.Request:
        try:
            url = _parse_url(request.url)
        except httpx.InvalidURL:
            raise PlayError(Reason.TEMPLATE, "the request's URL is not valid") from None
        headers = self._headers | request.headers
        headers |= fill_headers(self.client.access.headers, self.variables)
        if url.userinfo:
            headers.setdefault("authorization", basic_auth(url.username, url.password))
            url = url.copy_with(userinfo=b"")
        return httpx.Request(
            request.method,
            url,
            headers=httpx.Headers(headers, encoding="utf-8"),
            content=request.body,
            cookies=self._cookies,
        )


def basic_auth(user: str, password: str) -> str:
    token = b64encode(f"{user}:{password}".encode()).decode()
    secrets.register(token)
    return f"Basic {token}"


def timed_out(seconds: float) -> PlayError:
    return PlayError(Reason.TIMEOUT, f"no complete answer within {format_duration(seconds)}")


def _connection_error(url: httpx.URL, error: Exception) -> PlayError:
    """Names the host alone: the libraries' own messages hold the full URL, and its secrets."""
    cause = error.__cause__ or error
    host = url.netloc.decode()
    if isinstance(cause, aiohttp.ClientConnectorCertificateError):
        detail = f"the certificate of {host} is not trusted: {cause.certificate_error}"
    elif isinstance(cause, aiohttp.ClientConnectorDNSError):
        detail = f"the name {cause.host} cannot be resolved"
    elif isinstance(cause, aiohttp.ClientConnectorError):
        refused = isinstance(cause.os_error, ConnectionRefusedError)
        why = "connection refused" if refused else str(cause.os_error) or "connection reset"
        detail = f"cannot connect to {cause.host}:{cause.port}: {why}"
    elif isinstance(cause, aiohttp.ClientHttpProxyError):
        detail = f"the proxy refused to connect to {host}: HTTP {cause.status}"
    elif isinstance(cause, aiohttp.ClientPayloadError):
        return PlayError(Reason.BROKEN_STREAM, f"{host} cut its response short")
    elif isinstance(cause, aiohttp.ClientConnectionError | OSError):
        detail = f"{host} closed the connection without a complete answer"
    else:
        detail = f"the answer of {host} is not valid HTTP"
    return PlayError(Reason.CONNECTION, detail)


def _proxy_from_environment(url: httpx.URL) -> str | None:
    proxy = getproxies_environment().get(url.scheme)
    if not proxy or url.host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(url.host):
        return None
    secrets.register_url(proxy)
    return proxy if "://" in proxy else f"http://{proxy}"
