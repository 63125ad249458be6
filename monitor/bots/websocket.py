"""Any bot that exchanges JSON or text over a WebSocket."""

import asyncio

from pydantic import Field

from monitor.bots.base import Message
from monitor.bots.calls import MappedConversation, MappedSettings
from monitor.bots.events import Gathering, Markers, cut_short, decoded
from monitor.config.templates import JsonTemplate, Variables
from monitor.config.values import Duration, OneOrMore
from monitor.net.client import Client
from monitor.net.request import AbsoluteUrlTemplate
from monitor.net.websocket import WebSocket
from monitor.records.plays import Reply
from monitor.records.text import as_text


class SocketUrl(AbsoluteUrlTemplate):
    __slots__ = ()

    schemes = ("ws", "wss")


class WebSocketSettings(MappedSettings):
    """Any bot that exchanges JSON or text over a WebSocket, one for each conversation."""

    url: SocketUrl = Field(description="Starts with ws:// or wss://.")
    protocols: OneOrMore[str] = Field([], description="The subprotocols to offer.")
    hello: JsonTemplate | None = Field(None, description="A frame to send after connecting.")
    greeting: bool = Field(False, description="Whether the bot speaks first.")
    body: JsonTemplate = Field(description="The frame for a message: JSON, or a text as it is.")
    press: JsonTemplate | None = Field(
        None, description="The frame for a pressed button. It can use the button's `payload`."
    )
    until: Markers = Field([], description="The frame that ends a reply. It has to come.")
    quiet: Duration = Field(
        1, gt=0, description="Without `until`, the silence after which a reply is complete."
    )
    join: str | None = Field(
        None, description="Put between texts. By default nothing with `until`, else a line break."
    )

    def conversation(self, client: Client, variables: Variables) -> "WebSocketConversation":
        return WebSocketConversation(self, client, variables)


class WebSocketConversation(MappedConversation[WebSocketSettings]):
    def __init__(self, settings: WebSocketSettings, client: Client, variables: Variables) -> None:
        super().__init__(settings, client, variables)
        self._socket = WebSocket(self.channel, settings.protocols)

    async def open(self) -> Reply | None:
        greeting = await super().open()
        await self._socket.connect(self.settings.url.fill(self.values()))
        if self.settings.hello:
            await self._say(self.settings.hello)
        return await self._listen() if self.settings.greeting else greeting

    async def exchange(self, message: Message) -> Reply:
        await self._say((message.button and self.settings.press) or self.settings.body)
        return await self._listen()

    async def close(self) -> None:
        await self._socket.aclose()
        await super().close()

    async def _say(self, frame: JsonTemplate) -> None:
        await self._socket.send(as_text(frame.fill(self.values())))

    async def _listen(self) -> Reply:
        settings, latency = self.settings, 0.0
        usual_join = "" if settings.until else "\n"
        join = usual_join if settings.join is None else settings.join
        gathering = Gathering(settings.reply, settings.until, join)
        try:
            async with asyncio.timeout(None) as silence:
                async for event in decoded(self._socket.events()):
                    self.take(settings.keep, event)
                    says_something = gathering.add(event, self.elapsed)
                    if says_something and not (latency or settings.until):
                        self.allow_for_silence(settings.quiet)
                    if says_something or gathering.is_complete:
                        latency = self.elapsed()
                    if gathering.is_complete:
                        break
                    if says_something and not settings.until:
                        silence.reschedule(asyncio.get_running_loop().time() + settings.quiet)
        except TimeoutError:
            pass
        if not gathering.is_complete and (settings.until or not latency):
            raise cut_short("a complete reply")
        reply = gathering.reply()
        reply.latency = latency
        return reply
