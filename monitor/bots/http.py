"""Any bot that takes a message over HTTP and answers with JSON, whole or streamed."""

from typing import Self

from pydantic import Field, model_validator

from monitor.bots.base import Message
from monitor.bots.calls import MappedConversation, MappedSettings
from monitor.bots.events import Gathering, Stream, cut_short, decoded
from monitor.config.model import invalid
from monitor.config.templates import JsonTemplate, Variables
from monitor.net.client import Client
from monitor.net.request import AbsoluteUrlTemplate, RequestParts
from monitor.net.response import Response
from monitor.net.streams import json_lines, sse
from monitor.records.plays import Reply


class HttpSettings(RequestParts, MappedSettings):
    """Any bot that takes a message over HTTP and answers with JSON, whole or streamed."""

    url: AbsoluteUrlTemplate = Field(description="Where each message is sent.")
    press: JsonTemplate | None = Field(
        None, description="The body for a pressed button. It can use the button's `payload`."
    )
    stream: Stream | None = Field(None, description="For a reply that comes in pieces.")

    @model_validator(mode="after")
    def _history_is_whole(self) -> Self:
        if self.stream and self.reply.skip_history:
            raise invalid([(("reply", "skip_history"), "this cannot be used with `stream`")])
        return self

    def conversation(self, client: Client, variables: Variables) -> "HttpConversation":
        return HttpConversation(self, client, variables)


class HttpConversation(MappedConversation[HttpSettings]):
    async def exchange(self, message: Message) -> Reply:
        settings, values = self.settings, self.values()
        if message.button and settings.press:
            settings = settings.model_copy(update={"body": settings.press, "form": None})
        request = settings.request(settings.url.fill(values), values)
        request.is_streamed = settings.stream is not None
        if settings.stream and settings.stream.format == "sse":
            request.headers["accept"] = "text/event-stream, application/json;q=0.5"
        async with self.channel.stream(request) as response:
            return await self.read(response)

    async def read(self, response: Response) -> Reply:
        stream = self.settings.stream
        if not stream:
            return await super().read(response)
        gathering = Gathering(self.settings.reply, stream.until, stream.join)
        split = sse if stream.format == "sse" else json_lines
        async for event in decoded(split(response.chunks())):
            self.take(self.settings.keep, event, response)
            gathering.add(event, self.elapsed)
            if gathering.is_complete:
                return gathering.reply()
        if stream.until or (stream.last and not gathering.ends_with(stream.last)):
            raise cut_short()
        return gathering.reply()
