"""Any bot that takes a message and answers with JSON."""

from typing import Any, Self

from pydantic import Field, model_validator

from monitor.bots.base import BotSettings, Conversation, Message
from monitor.bots.mapping import ReplyMapping
from monitor.config.templates import Variables, names_in
from monitor.net.client import Client
from monitor.net.request import AbsoluteUrlTemplate, RequestParts
from monitor.records.plays import Reply


class HttpSettings(RequestParts, BotSettings):
    """Any bot that takes a message over HTTP and answers with JSON."""

    url: AbsoluteUrlTemplate = Field(description="Where each message is sent.")
    reply: ReplyMapping = Field(description="JSONPaths into the response.")

    @model_validator(mode="after")
    def _sends_the_message(self) -> Self:
        if names_in(self).isdisjoint({"message", "history"}):
            raise ValueError('nothing sends the message; add `body: {message: "{{ message }}"}`')
        return self

    def exposes(self) -> frozenset[str]:
        return frozenset(self.reply.mapped)

    def how_to_expose(self, field: str) -> str:
        return f"map `{field}` under its `reply` in monitor.yaml"

    def conversation(self, client: Client, variables: Variables) -> "HttpConversation":
        return HttpConversation(self, client, variables)


class HttpConversation(Conversation[HttpSettings]):
    async def send(self, message: Message) -> Reply:
        own: dict[str, Any] = {"message": message.text, "history": self.messages(message)}
        variables = {**self.variables, **own}
        request = self.settings.request(self.settings.url.fill(variables), variables)
        response = await self.channel.fetch(request)
        return self.settings.reply.read(response.json())
