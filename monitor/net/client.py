"""Sends requests. Whatever goes wrong on the way comes out as a PlayError with its reason."""

import asyncio
import ssl
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from functools import lru_cache
from time import perf_counter
from typing import TYPE_CHECKING
from urllib.request import getproxies_environment, proxy_bypass

import aiohttp
import httpx
import yarl
from httpx_aiohttp import AiohttpTransport

from monitor.config import secrets
from monitor.config.templates import Variables
from monitor.config.values import format_duration
from monitor.net.access import Access
from monitor.net.failures import NETWORK_ERRORS, connection_error, is_hang_up
from monitor.net.pacing import Pace
from monitor.net.request import Request, basic_auth, fill_headers
from monitor.net.response import Response
from monitor.records.outcomes import PlayError, Reason

if TYPE_CHECKING:
    from monitor.net.tokens import Tokens

# Servers drop idle connections without notice; a request on one would look like their fault.
_KEEP_ALIVE_SECONDS = 1
_MAX_HEADER_BYTES = 64 * 1024
_RESENDS_AFTER_429 = 2

_parse_url = lru_cache(maxsize=256)(httpx.URL)


class Client:
    """The connections, pace and token for one bot, back end or receiver. It holds no cookies.

    Requests go straight to httpx's transport: its client would add a shared cookie jar,
    unbounded decompression and log lines with the full URL.
    """

    def __init__(self, access: Access) -> None:
        self.access = access
        self.pace = Pace(access.rate_limit)
        self.tokens: Tokens | None = None
        self.reuses_connections = True
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._transports: dict[tuple[str, str, bool], AiohttpTransport] = {}
        if access.obtains_tokens:
            from monitor.net import tokens

            self.tokens = tokens.Tokens(self._ask_for_token)

    def channel(self, variables: Variables | None = None, **headers: str) -> "Channel":
        """A line of requests that share cookies and the headers filled from `variables`."""
        return Channel(self, variables or {}, headers)

    async def aclose(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def transport(self, url: httpx.URL, *, is_streamed: bool) -> AiohttpTransport:
        # llama.cpp hangs up after a stream unannounced, and the next request would be lost.
        reuse = self.reuses_connections and not is_streamed
        key = url.scheme, url.host, reuse
        if key not in self._transports:
            proxy = self.proxy(url)
            self._transports[key] = AiohttpTransport(
                verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # unused: the session has its own
                proxy=httpx.Proxy(proxy) if proxy else None,
                client=self.session(reuse=reuse),
            )
        return self._transports[key]

    def proxy(self, url: httpx.URL) -> str | None:
        return self.access.proxy or _proxy_from_environment(url)

    def session(self, *, reuse: bool) -> aiohttp.ClientSession:
        if reuse not in self._sessions:
            self._sessions[reuse] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    limit=0,  # waiting for a connection would count as the bot's latency
                    keepalive_timeout=_KEEP_ALIVE_SECONDS if reuse else None,
                    force_close=not reuse,
                    ssl=self.access.tls.context if self.access.tls else True,
                ),
                cookie_jar=aiohttp.DummyCookieJar(),
                max_field_size=_MAX_HEADER_BYTES,
            )
            # Or aiohttp sends a GET, PUT or DELETE again when the server drops the connection.
            self._sessions[reuse]._retry_connection = False
        return self._sessions[reuse]

    async def _ask_for_token(self) -> Response:
        """Through a client of its own, as our headers are not for the token's issuer."""
        access = self.access
        tls = (access.oauth2 and access.oauth2.tls) or access.tls
        issuer = Client(Access(timeout=access.timeout, proxy=access.proxy, tls=tls))
        try:
            return await issuer.channel().fetch(access.token_request())
        finally:
            await issuer.aclose()


class Channel:
    """A request is only sent again after a 401 or a 429, which say that it was turned away."""

    def __init__(self, client: Client, variables: Variables, headers: dict[str, str]) -> None:
        self.client = client
        self.variables = variables
        self.waits_out_429 = False
        self.deadline: asyncio.Timeout | None = None  # one for several requests, such as a turn's
        self._headers = {"user-agent": "botcanary", "accept": "*/*", **headers}
        self._cookies: aiohttp.CookieJar | None = None
        self._our_seconds = 0.0

    def now(self) -> float:
        """A clock for the server's latency: it stands still in our own time."""
        return perf_counter() - self._our_seconds

    @contextmanager
    def our_time(
        self, deadline: asyncio.Timeout | None = None, spent: float = 0.0
    ) -> Iterator[None]:
        """Neither this block nor the `spent` seconds before it count for `now` or the deadline."""
        deadline = deadline or self.deadline
        assert deadline
        due, started = deadline.when(), perf_counter() - spent
        deadline.reschedule(None)
        try:
            yield
        finally:
            seconds = perf_counter() - started
            self._our_seconds += seconds
            deadline.reschedule(due and due + seconds)

    async def wait_for_pace(self) -> None:
        """Before a message that is no request."""
        if not self.client.pace.is_free:
            with self.our_time():
                await self.client.pace.wait(counted=True)

    async def fetch(self, request: Request, *, check: bool = True) -> Response:
        """The whole response. With `check`, any status but 2xx raises."""
        async with self.stream(request, check=check) as response:
            await response.read()
        return response

    @asynccontextmanager
    async def stream(
        self, request: Request, *, check: bool = True, via: httpx.AsyncBaseTransport | None = None
    ) -> AsyncIterator[Response]:
        """The response with its body unread. The time limit covers the whole block."""
        client, access = self.client, self.client.access
        prepared = self._prepare(request)
        limit = nullcontext(self.deadline) if self.deadline else asyncio.timeout(access.timeout)
        try:
            async with limit as deadline:
                transport = via or client.transport(prepared.url, is_streamed=request.is_streamed)
                raw = await self._send(prepared, transport, deadline, request.is_poll)
                try:
                    if cookies := raw.headers.get_list("set-cookie"):
                        self._keep_cookies(cookies, prepared.url)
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
        except NETWORK_ERRORS as error:
            if is_hang_up(error):
                # Maybe the bot crashed, maybe the connection was stale. The next one will tell.
                client.reuses_connections = False
            raise connection_error(prepared.url, error) from None

    async def _send(
        self,
        prepared: httpx.Request,
        transport: httpx.AsyncBaseTransport,
        deadline: asyncio.Timeout,
        is_poll: bool,
    ) -> httpx.Response:
        pace, tokens = self.client.pace, self.client.tokens
        resends = {401: 1 if tokens else 0, 429: _RESENDS_AFTER_429 if self.waits_out_429 else 0}
        while True:
            if tokens or not pace.is_free:
                with self.our_time(deadline):
                    await pace.wait(counted=not is_poll)
                    if tokens:
                        prepared.headers["authorization"] = f"Bearer {await tokens.get()}"
            sent = perf_counter()
            raw = await transport.handle_async_request(prepared)
            if raw.status_code != 429:
                pace.accepted()
            elif self.waits_out_429:
                pace.refused(raw.headers.get("retry-after", ""))
            if tokens and raw.status_code == 401:
                tokens.reject(prepared.headers["authorization"])
            if not resends.get(raw.status_code):
                return raw
            resends[raw.status_code] -= 1
            with self.our_time(deadline, spent=perf_counter() - sent):
                await raw.aclose()

    def _prepare(self, request: Request) -> httpx.Request:
        access = self.client.access
        try:
            url = _parse_url(request.url)
        except httpx.InvalidURL:
            raise PlayError(Reason.TEMPLATE, "the request's URL is not valid") from None
        headers = self._headers | request.headers
        if access.headers or request.written_headers:
            headers |= fill_headers(access.headers | request.written_headers, self.variables)
        if access.basic_auth:
            user = access.basic_auth
            headers.setdefault("authorization", basic_auth(user.username, user.password))
        if url.userinfo:
            headers.setdefault("authorization", basic_auth(url.username, url.password))
            url = url.copy_with(userinfo=b"")
        if self._cookies and (kept := self._cookies.filter_cookies(yarl.URL(str(url)))):
            fixed = [pair.strip() for pair in headers.get("cookie", "").split(";")]
            pairs = [pair for pair in fixed if pair and pair.partition("=")[0] not in kept]
            pairs += [f"{name}={cookie.coded_value}" for name, cookie in kept.items()]
            headers["cookie"] = "; ".join(pairs)
        # Given `content`, httpx would take long to add Host and Content-Length. aiohttp adds them.
        prepared = httpx.Request(request.method, url, stream=httpx.ByteStream(request.body))
        prepared.headers = httpx.Headers(headers, "utf-8")
        prepared.read()  # or it would be sent in chunks
        return prepared

    def _keep_cookies(self, cookies: list[str], url: httpx.URL) -> None:
        if self._cookies is None:
            self._cookies = aiohttp.CookieJar(unsafe=True, quote_cookie=False)  # IP addresses too
        self._cookies.update_cookies_from_headers(cookies, yarl.URL(str(url)))


def timed_out(seconds: float) -> PlayError:
    return PlayError(Reason.TIMEOUT, f"no complete answer within {format_duration(seconds)}")


def _proxy_from_environment(url: httpx.URL) -> str | None:
    proxy = getproxies_environment().get(url.scheme)
    if not proxy or url.host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(url.host):
        return None
    secrets.register_url(proxy)
    return proxy if "://" in proxy else f"http://{proxy}"
