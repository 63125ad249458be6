"""What `http` and `websocket` share: requests around the messages, and values kept from them."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Self, TypeVar
from uuid import uuid4

from pydantic import Field, model_validator

from monitor.bots.base import BotSettings, Conversation, Message
from monitor.bots.fields import shape_of
from monitor.bots.mapping import ReplyMapping, StateMapping
from monitor.config import secrets
from monitor.config.model import Model, invalid
from monitor.config.paths import JsonPath
from monitor.config.templates import Variables, names_in
from monitor.config.values import Json, OneOrMore
from monitor.net.access import Headers
from monitor.net.client import Client
from monitor.net.request import AbsoluteUrlTemplate, Request, RequestParts
from monitor.net.response import Response
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Reply
from monitor.records.text import as_text

_OWN_VARIABLES = frozenset({"payload", "session_uuid", "message_uuid"})


class Kept(Model):
    shorthand = "path"

    path: JsonPath | None = Field(None, description="A JSONPath into the response or an event.")
    header: str | None = Field(None, description="A response header, in place of `path`.")
    initial: Json = Field("", description="What is sent until the bot has given a value.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.path is None) == (self.header is None):
            raise ValueError("this needs either a `path` or a `header`")
        return self

    @property
    def source(self) -> str:
        return str(self.path.source if self.path else self.header)


class Call(RequestParts):
    url: AbsoluteUrlTemplate = Field(description="Where it is sent.")
    headers: Headers = Field({}, description="Besides the bot's own, or in their place.")

    def prepare(self, variables: Variables) -> Request:
        request = self.request(self.url.fill(variables), variables)
        request.written_headers = self.headers
        return request


class Opening(Call):
    keep: dict[str, Kept] = Field({}, description="Variables to take from the response.")
    greeting: bool = Field(False, description="Whether the response is a reply, the greeting.")


class StateCall(Call):
    reply: StateMapping = Field(description="JSONPaths into its response.")


class MappedSettings(BotSettings):
    reply: ReplyMapping = Field(description="JSONPaths into the response, or into each event.")
    open: OneOrMore[Opening] = Field([], description="Requests that start a session.")
    keep: dict[str, Kept] = Field(
        {}, description="Variables to take from each reply, such as the bot's own session id."
    )
    state: StateCall | None = Field(None, description="A request for the state after each reply.")
    close: Call | None = Field(None, description="A request that cleans up after any outcome.")

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.own_names.isdisjoint({"message", "history"}):
            raise ValueError('nothing sends the message; add `body: {message: "{{ message }}"}`')
        if self.state and (twice := self.state.reply.mapped.keys() & self.reply.mapped):
            raise invalid((("state", "reply", n), f"`{n}` is under `reply` too") for n in twice)
        return self

    @cached_property
    def own_names(self) -> frozenset[str]:
        return names_in(self)

    @cached_property
    def kept_names(self) -> frozenset[str]:
        return frozenset(self.keep).union(*(opening.keep for opening in self.open))

    def exposes(self) -> frozenset[str]:
        return frozenset(self.reply.mapped).union(self.state.reply.mapped if self.state else ())

    def how_to_expose(self, field: str) -> str:
        return f"map `{field}` under its `reply` in monitor.yaml"

    def needed_variables(self) -> frozenset[str]:
        return super().needed_variables() - self.kept_names - _OWN_VARIABLES


S = TypeVar("S", bound=MappedSettings)


class MappedConversation(Conversation[S]):
    def __init__(self, settings: S, client: Client, variables: Variables) -> None:
        super().__init__(settings, client, variables)
        self._given: set[str] = set()  # the names for which the bot has given a value
        self._kept = {
            name: kept.initial
            for name, kept in settings.keep.items()
            if name not in variables or "initial" in kept.model_fields_set
        }
        if "session_uuid" in settings.own_names:
            self._kept["session_uuid"] = self.session_id = str(uuid4())
        self._said: dict[str, Any] = {}
        self._has_begun = False

    @abstractmethod
    async def exchange(self, message: Message) -> Reply: ...

    async def read(self, response: Response) -> Reply:
        await response.read()
        document = response.json()
        self.take(self.settings.keep, document, response)
        return self.settings.reply.read(document)

    def values(self) -> Variables:
        """What the bot's templates can use now. The channel fills its headers with them too."""
        self.channel.variables = {**self.variables, **self._kept, **self._said}
        return self.channel.variables

    async def open(self) -> Reply | None:
        greeting = None
        for opening in self.settings.open:
            with self.during("opening the session"):
                async with self.channel.stream(opening.prepare(self.values())) as response:
                    self._has_begun = True
                    if opening.greeting:
                        greeting = await self.read(response)
                        document = greeting.raw
                    else:
                        await response.read()
                        has_paths = any(kept.path for kept in opening.keep.values())
                        document = response.json() if has_paths else None
                self.take(opening.keep, document, response)
                self._require(opening.keep, document)
        return greeting

    async def send(self, message: Message) -> Reply:
        settings = self.settings
        payload = message.button and message.button.payload
        self._said = {"message": message.text, "payload": payload or message.text}
        if "history" in settings.own_names:
            self._said["history"] = self.messages(message)
        if "message_uuid" in settings.own_names:
            self._said["message_uuid"] = str(uuid4())
        self._has_begun = True
        reply = await self.exchange(message)
        if settings.keep:
            self._require(settings.keep, reply.raw)
        if settings.state:
            reply.latency = reply.latency or self.elapsed()
            with self.during("fetching the state"):
                state = (await self.channel.fetch(settings.state.prepare(self.values()))).json()
            settings.state.reply.fill(reply, state)
            reply.raw = {"reply": reply.raw, "state": state}
        return reply

    async def close(self) -> None:
        call = self.settings.close
        # Without the values that name it, the bot has opened no session.
        if call and self._has_begun and names_in(call) & self.settings.kept_names <= self._given:
            await self.channel.fetch(call.prepare(self.values()))

    def take(self, keep: dict[str, Kept], document: Any, response: Response | None = None) -> None:
        for name, kept in keep.items():
            if kept.path:
                value = next(iter(kept.path.find(document)), None)
            else:
                value = response and response.headers.get(kept.source)
            if value is None or value == "" or (name in self._given and value == self._kept[name]):
                continue
            self._kept[name] = value
            self._given.add(name)
            if self._grants_access(name, kept) and not isinstance(value, bool):
                secrets.register_while(self, as_text(value))
            if name in ("session_id", "conversation_id", "thread_id"):
                self.session_id = as_text(value)

    def _grants_access(self, name: str, kept: Kept) -> bool:
        headers = [key for key, value in self.settings.headers.items() if name in value.names]
        return any(map(secrets.is_sensitive_name, (name, kept.source, *headers)))

    def _require(self, keep: dict[str, Kept], document: Any) -> None:
        if name := next((name for name in keep if name not in self._given), None):
            detail = f"`{keep[name].source}` ({name}) is absent; received {shape_of(document)}"
            raise PlayError(Reason.REPLY_SHAPE, detail)
