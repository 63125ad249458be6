"""A prompt and a model behind an OpenAI-compatible API, watched directly.

It does without the SDK, whose own time would count as the bot's latency.
"""

from typing import Any, Literal, Self

import orjson
from pydantic import Field, model_validator

from monitor.bots.base import BotSettings, Conversation, Message
from monitor.bots.fields import expecting, json_or_text
from monitor.bots.openai_chat import ChatApi
from monitor.bots.openai_responses import ResponsesApi
from monitor.bots.openai_wire import Api, Completion, FunctionCall, raise_if_error
from monitor.config.model import Model
from monitor.config.templates import JsonTemplate, Template, Variables
from monitor.config.values import Json, Text
from monitor.llm.endpoint import Endpoint
from monitor.net.client import Client
from monitor.net.streams import sse
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Reply, ToolCall
from monitor.records.text import as_text

_APIS: dict[str, Api] = {"chat": ChatApi(), "responses": ResponsesApi()}


class CannedTool(Model):
    name: Text = Field(description="The function's name.")
    description: str = Field("", description="Tells the model when to call it.")
    parameters: Json = Field(
        {"type": "object", "properties": {}}, description="A JSON Schema of its arguments."
    )
    result: JsonTemplate = Field(
        JsonTemplate("ok"), description="What it returns. Templates can use the call's `args`."
    )


class OpenAiSettings(Endpoint, BotSettings):
    """A system prompt and a model behind an OpenAI-compatible API."""

    model: Text = Field(description="The model; on Azure, the deployment.")
    api: Literal["chat", "responses"] = Field("chat", description="Chat Completions or Responses.")
    system: Template | None = Field(None, description="The system prompt.")
    stream: bool = Field(False, description="Stream the answer, and time its first token.")
    tools: list[CannedTool] = Field([], description="Functions that the model may call.")
    max_tool_rounds: int = Field(
        8, ge=1, le=100, description="How often in one turn the model may go back to its tools."
    )

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        self.require_key_for_openai()
        return self

    def exposes(self) -> frozenset[str]:
        # Without tools, `not: {tool: refund}` could never fail.
        return frozenset({"tool_calls"} if self.tools or "tools" in self.options else ())

    def how_to_expose(self, field: str) -> str:
        if field == "tool_calls":
            return "give it `tools` in monitor.yaml"
        return super().how_to_expose(field)

    def needed_variables(self) -> frozenset[str]:
        return super().needed_variables() - {"args"}

    def conversation(self, client: Client, variables: Variables) -> "OpenAiConversation":
        return OpenAiConversation(self, client, variables)


class OpenAiConversation(Conversation[OpenAiSettings]):
    def __init__(self, settings: OpenAiSettings, client: Client, variables: Variables) -> None:
        super().__init__(settings, client, variables)
        self._api = _APIS[settings.api]
        self._items: list[dict[str, Any]] = []  # the API keeps nothing, so all is sent again

    async def send(self, message: Message) -> Reply:
        reply = Reply()
        texts = []
        items = [*self._items, {"role": "user", "content": message.text}]
        for _ in range(self.settings.max_tool_rounds + 1):
            completion = await self._complete(items, reply)
            texts.append(completion.text)
            reply.model, reply.fingerprint = completion.model, completion.fingerprint
            reply.trace_id = reply.trace_id or completion.id
            if completion.tokens is not None:
                reply.tokens = (reply.tokens or 0) + completion.tokens
            reply.tool_calls += completion.hosted_calls
            items += completion.items
            if not completion.calls:
                reply.text = "\n".join(filter(None, texts))
                self._items = items
                return reply
            for call in completion.calls:
                reply.tool_calls.append(answered := self._answer(call))
                items.append(self._api.tool_result(call.id, as_text(answered.result)))
        raise PlayError(Reason.BOT_ERROR, "the model still called tools after `max_tool_rounds`")

    async def _complete(self, items: list[dict[str, Any]], reply: Reply) -> Completion:
        def on_token() -> None:
            reply.first_token = reply.first_token or self.elapsed()

        request = self.settings.request(self._api.path, orjson.dumps(self._body(items)))
        request.is_streamed = self.settings.stream
        async with self.channel.stream(request) as response:
            reply.trace_id = response.headers.get("x-request-id")
            if self.settings.stream:
                reply.raw = await self._api.gather(sse(response.chunks()), on_token)
            else:
                await response.read()
                reply.raw = response.json()
        raise_if_error(reply.raw, Reason.BOT_ERROR)
        with expecting("an OpenAI-compatible API", reply.raw):
            completion = self._api.read(reply.raw)
        # With a limit of its own, the real bot would show the shortened text too.
        if completion.is_cut and not (self.settings.max_tokens and completion.text):
            raise PlayError(Reason.BOT_ERROR, "the model ran out of tokens", completion.text)
        return completion

    def _body(self, items: list[dict[str, Any]]) -> dict[str, Any]:
        settings = self.settings
        system = settings.system.text(self.variables) if settings.system else None
        body = {"model": settings.model} | self._api.body(system, items, stream=settings.stream)
        body |= settings.parameters(self._api.max_tokens_as)
        if settings.tools:
            keys = "name", "description", "parameters"
            tools = [{key: getattr(tool, key) for key in keys} for tool in settings.tools]
            body["tools"] = [*map(self._api.tool, tools), *settings.options.get("tools", ())]
        return body

    def _answer(self, call: FunctionCall) -> ToolCall:
        """A wrong call is the model's mistake: it is told so, and the conditions see the call."""
        args = json_or_text(call.arguments or "{}")
        tool = next((tool for tool in self.settings.tools if tool.name == call.name), None)
        if tool is None:
            return ToolCall(call.name, args, {"error": "there is no such tool"})
        try:
            return ToolCall(call.name, args, tool.result.fill({**self.variables, "args": args}))
        except PlayError:
            if "args" not in tool.result.names:
                raise
            return ToolCall(call.name, args, {"error": "the arguments are not valid"})
