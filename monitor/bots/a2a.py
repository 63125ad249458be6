"""An agent that speaks A2A 1.0 or 0.3 over JSON-RPC."""

import asyncio
from typing import Any, Literal
from uuid import uuid4

from pydantic import Field

from monitor.bots.base import BotSettings, Conversation, Message
from monitor.bots.events import cut_short, decoded
from monitor.bots.fields import expecting, read_data, read_name, read_text
from monitor.config.templates import JsonTemplate, Variables
from monitor.net.access import Url
from monitor.net.client import Client
from monitor.net.request import Request
from monitor.net.streams import sse
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Reply
from monitor.records.text import as_text

POLL_SECONDS = 0.5
_OLD_METHODS = {
    "SendMessage": "message/send",
    "SendStreamingMessage": "message/stream",
    "GetTask": "tasks/get",
}
_OLD_KINDS = {"status-update": "statusUpdate", "artifact-update": "artifactUpdate"}
_WRONG_VERSION = (-32009, -32601)
_BUSY = ("submitted", "working")
_WAITING = ("input-required", "auth-required")
_ANSWERED = (*_WAITING, "completed", "rejected")


class A2aSettings(BotSettings):
    """An A2A agent. Data parts are the data, and the task's state is the flow."""

    url: Url = Field(description="The JSON-RPC endpoint that the agent's card names.")
    version: Literal["1.0", "0.3"] = Field("1.0", description="The protocol's version.")
    stream: bool = Field(False, description="Stream the answer, and time its first token.")
    metadata: JsonTemplate | None = Field(None, description="Sent with each message.")

    def exposes(self) -> frozenset[str]:
        return frozenset({"data", "flow"})

    def conversation(self, client: Client, variables: Variables) -> "A2aConversation":
        return A2aConversation(self, client, variables)


class _Answer:
    """A message, or a task with the updates to it."""

    def __init__(self, stale: Any = None) -> None:
        self.status: Any = None
        self._stale = stale  # the status in which the task waited for our message
        self.task_id: str | None = None
        self.context_id: str | None = None
        self.state: str | None = None
        self.message: list[Any] | None = None  # its parts
        self.progress: list[Any] | None = None  # what was last said while working
        self.artifacts: dict[str, list[Any]] = {}

    def add(self, result: Any) -> None:
        if "kind" in result:
            result = {_OLD_KINDS.get(result["kind"], result["kind"]): result}
        [(kind, body)] = result.items()
        self.context_id = body.get("contextId") or self.context_id
        if kind == "message":
            self.message = body["parts"]
            return
        self.task_id = body["id" if kind == "task" else "taskId"]
        if kind == "artifactUpdate":
            artifact = body["artifact"]
            parts = self.artifacts.setdefault(artifact["artifactId"], [])
            if not body.get("append"):
                parts.clear()
            parts += artifact["parts"]
            return
        status = self.status = body["status"]
        if status == self._stale and "timestamp" in status:  # it has yet to take our message up
            status = {"state": "working"}
        self.state = status["state"].removeprefix("TASK_STATE_").lower().replace("_", "-")
        said = (status.get("message") or {}).get("parts")
        if self.is_busy:
            self.progress = said or self.progress
        else:
            self.message = said or self.message
        self.artifacts |= {each["artifactId"]: each["parts"] for each in body.get("artifacts", ())}

    @property
    def is_busy(self) -> bool:
        return self.state in _BUSY if self.state else self.message is None


class A2aConversation(Conversation[A2aSettings]):
    def __init__(self, settings: A2aSettings, client: Client, variables: Variables) -> None:
        super().__init__(settings, client, variables)
        self._last = _Answer()

    async def send(self, message: Message) -> Reply:
        answer = _Answer(self._last.status if self._last.state in _WAITING else None)
        reply = Reply()
        if self.settings.stream:
            await self._stream(self._params(message), answer, reply)
        else:
            await self._call("SendMessage", self._params(message), answer)
        while answer.is_busy:
            await asyncio.sleep(POLL_SECONDS)
            await self._call("GetTask", {"id": answer.task_id, "historyLength": 0}, answer)
        # A task that goes on lists its earlier turns' artifacts again.
        earlier = self._last.artifacts if self._last.task_id == answer.task_id else {}
        groups = [parts for name, parts in answer.artifacts.items() if earlier.get(name) != parts]
        groups.append(answer.message or (None if groups else answer.progress) or [])
        with expecting("A2A", groups):
            texts = ["".join(part.get("text", "") for part in parts) for parts in groups]
            data = [part["data"] for parts in groups for part in parts if "data" in part]
        reply.text = read_text(list(dict.fromkeys(texts)))
        if answer.state and answer.state not in _ANSWERED:
            how = "was canceled" if answer.state == "canceled" else "failed"
            raise PlayError(Reason.BOT_ERROR, f"the agent's task {how}", reply.text)
        reply.data = read_data([each for each in data if isinstance(each, dict)])
        reply.flow, reply.trace_id = answer.state, read_name(as_text(answer.task_id or ""))
        reply.raw = {"state": answer.state, "texts": texts, "data": data}
        answer.context_id = answer.context_id or self._last.context_id
        self.session_id = as_text(answer.context_id or self.session_id)
        self._last = answer
        return reply

    def _params(self, message: Message) -> dict[str, Any]:
        is_old = self.settings.version == "0.3"
        part = {"text": message.text}
        sent: dict[str, Any] = {"messageId": str(uuid4()), "role": "ROLE_USER", "parts": [part]}
        if is_old:
            sent |= {"kind": "message", "role": "user", "parts": [{"kind": "text", **part}]}
        if self._last.context_id:
            sent["contextId"] = self._last.context_id
        if self._last.state in _WAITING:
            sent["taskId"] = self._last.task_id
        if self.settings.metadata:
            sent["metadata"] = self.settings.metadata.fill(self.variables)
        return {"message": sent} | ({"configuration": {"blocking": True}} if is_old else {})

    def _request(self, method: str, params: dict[str, Any]) -> Request:
        name = _OLD_METHODS[method] if self.settings.version == "0.3" else method
        body = {"jsonrpc": "2.0", "id": str(uuid4()), "method": name, "params": params}
        request = Request.json("POST", self.settings.url, body)
        request.headers["a2a-version"] = self.settings.version
        request.is_poll = method == "GetTask"
        request.is_streamed = method == "SendStreamingMessage"
        return request

    async def _call(self, method: str, params: dict[str, Any], answer: _Answer) -> None:
        response = (await self.channel.fetch(self._request(method, params))).json()
        with expecting("A2A", response):
            result = _result(response)
            answer.add({"task": result} if method == "GetTask" else result)

    async def _stream(self, params: dict[str, Any], answer: _Answer, reply: Reply) -> None:
        request = self._request("SendStreamingMessage", params)
        request.headers["accept"] = "text/event-stream"
        async with self.channel.stream(request) as response:
            if "json" in response.headers.get("content-type", ""):  # how a call is refused
                await response.read()
                with expecting("A2A", whole := response.json()):
                    return answer.add(_result(whole))
            async for event in decoded(sse(response.chunks())):
                if event.get("data") == "":
                    continue
                with expecting("A2A", event):
                    answer.add(result := event["result"])
                    if "task" in result or result.get("kind") == "task":
                        # The task as it was before our message may come first.
                        is_stale = answer.state == self._last.state in _WAITING
                        if is_stale and answer.task_id == self._last.task_id:
                            answer.state, answer.message = "working", None
                            continue
                if answer.message or answer.progress or answer.artifacts:
                    reply.first_token = reply.first_token or self.elapsed()
                if not answer.is_busy:
                    return None
        raise cut_short("a final state")


def _result(response: Any) -> Any:
    if error := response.get("error"):
        hint = "; check `version`" if error.get("code") in _WRONG_VERSION else ""
        raise PlayError(Reason.BOT_ERROR, f"the agent reported an error{hint}", as_text(error))
    return response["result"]
