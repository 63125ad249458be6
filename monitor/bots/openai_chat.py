"""OpenAI's Chat Completions API."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from typing import Any

from monitor.bots.fields import read_name
from monitor.bots.openai_wire import Api, Completion, FunctionCall, filtered, reading, total_tokens
from monitor.net.streams import Event
from monitor.records.outcomes import PlayError, Reason


class ChatApi(Api):
    path = "chat/completions"
    max_tokens_as = "max_completion_tokens"

    def body(
        self, system: str | None, items: list[dict[str, Any]], *, stream: bool
    ) -> dict[str, Any]:
        messages = [{"role": "system", "content": system}, *items] if system else items
        streaming = {"stream": True, "stream_options": {"include_usage": True}} if stream else {}
        return {"messages": messages, **streaming}

    def tool(self, function: dict[str, Any]) -> dict[str, Any]:
        return {"type": "function", "function": function}

    def tool_result(self, call_id: str, result: str) -> dict[str, Any]:
        return {"role": "tool", "tool_call_id": call_id, "content": result}

    async def gather(self, events: AsyncIterator[Event], on_token: Callable[[], None]) -> Any:
        parts = _Parts()
        async for event in events:
            if event.data.strip() == "[DONE]":
                return parts.joined()
            with reading(event) as chunk:
                parts.add(chunk)
            if parts.has_text:
                on_token()
        raise PlayError(Reason.BROKEN_STREAM, "the stream ended without [DONE]")

    def read(self, response: Any) -> Completion:
        choice = response["choices"][0]
        message, finish = choice["message"], choice.get("finish_reason")
        if message.keys().isdisjoint({"content", "refusal", "tool_calls"}):
            raise KeyError("content")
        text = _text(message.get("content") or message.get("refusal") or "")
        if finish == "content_filter":
            raise filtered(text)
        calls = message.get("tool_calls") or []
        said = {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})
        return Completion(
            text,
            [
                FunctionCall(call.get("id"), function["name"], function.get("arguments"))
                for call in calls
                for function in [call["function"]]
            ],
            [said],
            is_cut=finish == "length",
            id=read_name(response.get("id")),
            model=read_name(response.get("model")),
            tokens=total_tokens(response),
            fingerprint=read_name(response.get("system_fingerprint")),
        )


class _Parts:
    """The chunks of a stream so far."""

    def __init__(self) -> None:
        self._outside: dict[str, Any] = {}
        self._choice: dict[str, Any] | None = None
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._calls: dict[Any, dict[str, Any]] = {}

    @property
    def has_text(self) -> bool:
        return bool(self._texts)

    def add(self, chunk: Any) -> None:
        self._outside |= {key: value for key, value in chunk.items() if value}
        for choice in chunk.get("choices") or ():
            if choice.get("index"):
                continue
            self._choice = self._choice or {"finish_reason": None}
            if finish := choice.get("finish_reason"):
                self._choice["finish_reason"] = finish
            delta = choice.get("delta") or {}
            for key in ("content", "refusal"):
                if delta.get(key):
                    self._texts[key].append(_text(delta[key]))
            for piece in delta.get("tool_calls") or ():
                self._add_call(piece)

    def _add_call(self, piece: Any) -> None:
        # Some APIs send each call whole, and without an index.
        call = self._calls.setdefault(piece.get("index", len(self._calls)), {"arguments": []})
        function = piece.get("function") or {}
        call["id"] = call.get("id") or piece.get("id")
        call["name"] = call.get("name") or function.get("name")
        call["arguments"].append(_text(function.get("arguments") or ""))

    def joined(self) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": None}
        message |= {key: "".join(pieces) for key, pieces in self._texts.items()}
        if self._calls:
            message["tool_calls"] = [
                {
                    "id": call["id"],
                    "type": "function",
                    "function": {"name": call["name"], "arguments": "".join(call["arguments"])},
                }
                for call in self._calls.values()
            ]
        choices = [self._choice | {"message": message}] if self._choice else []
        return self._outside | {"choices": choices}


def _text(content: Any) -> str:
    """Some APIs send a list of parts."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part["type"] == "text")
