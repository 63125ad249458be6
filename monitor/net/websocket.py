"""A WebSocket, opened with a channel's headers, cookies, token, proxy and pace."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from typing import Any

import aiohttp
import httpx

from monitor.net.client import Channel
from monitor.net.request import Request
from monitor.net.response import too_large
from monitor.net.streams import Event
from monitor.records.outcomes import PlayError, Reason


class _NotUpgradedError(Exception):
    pass


class WebSocket(httpx.AsyncBaseTransport):
    """To the channel it is a transport whose response is the handshake's."""

    def __init__(self, channel: Channel, protocols: list[str]) -> None:
        self._channel = channel
        self._protocols = protocols
        self._limit = channel.client.access.max_reply_size
        self._inbox: asyncio.Queue[Any] = asyncio.Queue(maxsize=1)
        self._open = AsyncExitStack()

    async def connect(self, url: str) -> None:
        request = Request("GET", "http" + url[len("ws") :])
        async with self._channel.stream(request, check=False, via=self) as response:
            if response.status != 101:
                response.raise_for_status()
                raise PlayError(Reason.HTTP_STATUS, f"HTTP {response.status} is no WebSocket")
        self._open.callback(asyncio.create_task(self._listen()).cancel)

    async def send(self, text: str) -> None:
        await self._channel.wait_for_pace()
        try:
            await self._socket.send_str(text)
        except (aiohttp.ClientError, OSError):
            raise PlayError(Reason.CONNECTION, "the bot has closed the WebSocket") from None

    async def events(self) -> AsyncIterator[Event]:
        """The frames from now on, up to `max_reply_size` in all. Ends when the bot closes."""
        room = int(self._limit)
        while True:
            frame = await self._inbox.get()
            if frame.type not in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
                break
            room -= len(frame.data)
            if room < 0:
                raise too_large(self._limit)
            yield Event("", frame.data.decode(errors="replace"))
        if getattr(frame.data, "code", None) == aiohttp.WSCloseCode.MESSAGE_TOO_BIG:
            raise too_large(self._limit)
        if frame.type is not aiohttp.WSMsgType.CLOSE or frame.data not in (0, 1000):
            raise PlayError(Reason.BROKEN_STREAM, "the WebSocket broke off", frame.extra or "")

    async def aclose(self) -> None:
        await self._open.aclose()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        client, answers = self._channel.client, []

        async def never_redirect(
            sent: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
        ) -> aiohttp.ClientResponse:
            """aiohttp would follow one, and take our keys along."""
            answers.append(await send(sent))
            if answers[0].status != 101:
                answers[0].close()
                raise _NotUpgradedError
            return answers[0]

        session = aiohttp.ClientSession(
            connector=client.session(reuse=True).connector,
            connector_owner=False,
            cookie_jar=aiohttp.DummyCookieJar(),
            middlewares=[never_redirect],
        )
        self._open.push_async_callback(session.close)
        try:
            self._socket = await session.ws_connect(
                str(request.url),
                headers=dict(request.headers),
                protocols=self._protocols,
                proxy=client.proxy(request.url),
                max_msg_size=self._limit,
                timeout=aiohttp.ClientWSTimeout(ws_close=1),
                decode_text=False,
            )
            self._open.push_async_callback(self._socket.close)
        except _NotUpgradedError:
            pass
        return httpx.Response(answers[0].status, headers=answers[0].raw_headers, request=request)

    async def _listen(self) -> None:
        """Also between turns, because pings are only answered while somebody reads."""
        while True:
            await self._inbox.put(await self._socket.receive())
