"""An agent behind the AG-UI protocol. It keeps nothing, so messages and state are sent again."""

from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import jsonpatch
import orjson
from pydantic import Field

from monitor.bots.base import BotSettings, Conversation, Message
from monitor.bots.events import cut_short, decoded
from monitor.bots.fields import expecting, read_name, read_text, read_tool_calls
from monitor.config.templates import JsonTemplate, Variables
from monitor.net.access import Url
from monitor.net.client import Client
from monitor.net.request import Request
from monitor.net.response import parse_json, too_large
from monitor.net.streams import sse
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Reply
from monitor.records.text import as_text


class AgUiSettings(BotSettings):
    """An AG-UI agent. Its shared state is the data, and its latest step is the flow."""

    url: Url = Field(description="The agent's endpoint.")
    state: JsonTemplate = Field(JsonTemplate({}), description="The state at the start.")
    context: JsonTemplate = Field(
        JsonTemplate([]), description="A list of `description` and `value`, sent with each run."
    )
    forwarded_props: JsonTemplate = Field(JsonTemplate({}), description="Sent with each run.")

    def exposes(self) -> frozenset[str]:
        return frozenset({"data", "flow", "tool_calls"})

    def conversation(self, client: Client, variables: Variables) -> "AgUiConversation":
        return AgUiConversation(self, client, variables)


@dataclass
class _Said:
    role: str = "assistant"
    pieces: list[str] = field(default_factory=list)
    calls: list[tuple[str, str, list[str]]] = field(default_factory=list)  # id, name, arguments
    answers: str | None = None  # for a tool's message, the call

    def as_message(self, name: str) -> dict[str, Any]:
        message: dict[str, Any] = {"id": name, "role": self.role, "content": "".join(self.pieces)}
        if self.calls:
            message["toolCalls"] = [
                {"id": id, "type": "function", "function": {"name": tool, "arguments": "".join(a)}}
                for id, tool, a in self.calls
            ]
        return message | ({"toolCallId": self.answers} if self.answers else {})


class _Run:
    """Turns events into the messages and the state that they stand for."""

    def __init__(self, messages: list[Any], state: Any, max_state: int) -> None:
        self.state = state
        self.step: str | None = None
        self._messages = messages
        self._max_state = max_state
        self._said: dict[str, _Said] = {}
        self._arguments: dict[str, list[str]] = {}
        self._message_id = self._call_id = ""  # a chunk may leave out the id of the one before

    def add(self, event: dict[str, Any]) -> None:
        match event.get("type"):
            case "TEXT_MESSAGE_START" | "TEXT_MESSAGE_CONTENT" | "TEXT_MESSAGE_CHUNK":
                self._message_id = event.get("messageId") or self._message_id
                said = self._said.setdefault(self._message_id, _Said())
                said.role = event.get("role") or said.role
                said.pieces.append(_delta(event, "TEXT_MESSAGE_CONTENT"))
            case "TOOL_CALL_START" | "TOOL_CALL_ARGS" | "TOOL_CALL_CHUNK":
                call = self._call_id = event.get("toolCallId") or self._call_id
                if call not in self._arguments:
                    self._arguments[call] = []
                    said = self._said.setdefault(event.get("parentMessageId") or call, _Said())
                    said.calls.append((call, event["toolCallName"], self._arguments[call]))
                self._arguments[call].append(_delta(event, "TOOL_CALL_ARGS"))
            case "TOOL_CALL_RESULT":
                result = _Said("tool", [as_text(event["content"])], answers=event["toolCallId"])
                self._said[f"{event['messageId']}"] = result
            case "MESSAGES_SNAPSHOT":
                self._messages, self._said = list(event["messages"]), {}
            case "STATE_SNAPSHOT":
                self.state = event["snapshot"]
            case "STATE_DELTA":
                self._patch(event["delta"])
            case "STEP_STARTED":
                self.step = read_name(event["stepName"])
            case "RUN_ERROR":
                quote = as_text(event.get("message", ""))
                raise PlayError(Reason.BROKEN_STREAM, "the agent's run failed", quote)

    def messages(self) -> list[Any]:
        return self._messages + [
            said.as_message(name)
            for name, said in self._said.items()
            if "".join(said.pieces) or said.calls or said.answers
        ]

    def _patch(self, operations: list[Any]) -> None:
        for operation in operations:
            try:
                self.state = jsonpatch.apply_patch(self.state, [operation], in_place=True)
            except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, RecursionError):
                raise PlayError(
                    Reason.REPLY_SHAPE, "a STATE_DELTA does not fit the state"
                ) from None
            # Each copy can double the state.
            if operation["op"] == "copy" and len(orjson.dumps(self.state)) > self._max_state:
                raise too_large(self._max_state)


class AgUiConversation(Conversation[AgUiSettings]):
    def __init__(self, settings: AgUiSettings, client: Client, variables: Variables) -> None:
        super().__init__(settings, client, variables)
        self._messages: list[Any] = []
        self._state = settings.state.fill(variables)

    async def send(self, message: Message) -> Reply:
        reply = Reply(trace_id=str(uuid4()))
        body = {
            "threadId": self.session_id,
            "runId": reply.trace_id,
            "state": self._state,
            "messages": [
                *self._messages,
                {"id": str(uuid4()), "role": "user", "content": message.text},
            ],
            "tools": [],
            "context": self.settings.context.fill(self.variables),
            "forwardedProps": self.settings.forwarded_props.fill(self.variables),
        }
        request = Request.json("POST", self.settings.url, body, accept="text/event-stream")
        request.is_streamed = True
        sent = orjson.loads(request.body)  # a copy, as earlier replies hold the state too
        run = _Run(sent["messages"], sent["state"], self.settings.max_reply_size)
        finish = await self._follow(request, run, reply)
        with expecting("AG-UI", finish):
            self._messages, self._state = run.messages(), parse_json(orjson.dumps(run.state))
            ours = max(n for n, each in enumerate(self._messages) if each["role"] == "user")
            new = self._messages[ours + 1 :]
            reply.text = read_text([m.get("content") for m in new if m["role"] == "assistant"])
            results = {m["toolCallId"]: m["content"] for m in new if m["role"] == "tool"}
            calls = [call for each in new for call in each.get("toolCalls") or ()]
            reply.tool_calls = read_tool_calls(
                [c | {"result": results.get(c["id"])} for c in calls]
            )
            reply.model = read_name([each.get("model") for each in finish.get("usage") or ()])
        reply.data = self._state if isinstance(self._state, dict) else {}
        reply.flow = run.step
        reply.raw = {"messages": new, "state": self._state, "finish": finish}
        return reply

    async def _follow(self, request: Request, run: _Run, reply: Reply) -> dict[str, Any]:
        """Returns the event that finishes the run."""
        async with self.channel.stream(request) as response:
            async for event in decoded(sse(response.chunks())):
                if event.get("type") == "RUN_FINISHED":
                    return event
                with expecting("AG-UI", event):
                    run.add(event)
                if event.get("delta") and str(event.get("type")).startswith("TEXT_MESSAGE"):
                    reply.first_token = reply.first_token or self.elapsed()
        raise cut_short("RUN_FINISHED")


def _delta(event: dict[str, Any], needed_in: str) -> Any:
    return event["delta"] if event["type"] == needed_in else event.get("delta") or ""
