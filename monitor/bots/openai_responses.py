"""OpenAI's Responses API."""

from collections.abc import AsyncIterator, Callable
from typing import Any

from monitor.bots.fields import json_or_text, read_name
from monitor.bots.openai_wire import Api, Completion, FunctionCall, filtered, reading, total_tokens
from monitor.net.streams import Event
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import ToolCall
from monitor.records.text import as_text

_TEXT_KEYS = {"output_text": "text", "refusal": "refusal"}


class ResponsesApi(Api):
    path = "responses"
    max_tokens_as = "max_output_tokens"

    def body(
        self, system: str | None, items: list[dict[str, Any]], *, stream: bool
    ) -> dict[str, Any]:
        # By default the API would keep every test conversation for a month.
        body = {"input": items, "store": False, "stream": stream}
        return body | {"instructions": system} if system else body

    def tool(self, function: dict[str, Any]) -> dict[str, Any]:
        # Here `strict` is on by default, which would make every argument required.
        return {"type": "function", "strict": False, **function}

    def tool_result(self, call_id: str, result: str) -> dict[str, Any]:
        return {"type": "function_call_output", "call_id": call_id, "output": result}

    async def gather(self, events: AsyncIterator[Event], on_token: Callable[[], None]) -> Any:
        async for event in events:
            with reading(event) as data:
                kind = data.get("type") or event.name
                if kind in ("response.output_text.delta", "response.refusal.delta"):
                    on_token()
                elif kind in ("response.completed", "response.incomplete"):
                    return data["response"]
                elif kind == "response.failed":
                    error = as_text(data["response"].get("error"))
                    raise PlayError(Reason.BROKEN_STREAM, "the response failed", error)
        raise PlayError(Reason.BROKEN_STREAM, "the stream ended without response.completed")

    def read(self, response: Any) -> Completion:
        status = response.get("status") or "completed"
        if status not in ("completed", "incomplete"):
            raise PlayError(Reason.BOT_ERROR, "the response was not completed", as_text(status))
        texts, calls, hosted, items = [], [], [], []
        # Items go into the history without their ids, which point at what was not stored.
        for item in response["output"]:
            if item["type"] == "message":
                texts.append("".join(part[_TEXT_KEYS[part["type"]]] for part in item["content"]))
                phase = {"phase": item["phase"]} if item.get("phase") else {}
                items.append(
                    {"type": "message", "role": "assistant", "content": texts[-1], **phase}
                )
            elif item["type"] == "function_call":
                calls.append(FunctionCall(item["call_id"], item["name"], item["arguments"]))
                items.append({key: item[key] for key in ("type", "call_id", "name", "arguments")})
            elif item["type"] == "mcp_call":
                result = json_or_text(item.get("error") or item.get("output"))
                hosted.append(ToolCall(str(item["name"]), json_or_text(item["arguments"]), result))
        text = "\n".join(filter(None, texts))
        if (response.get("incomplete_details") or {}).get("reason") == "content_filter":
            raise filtered(text)
        return Completion(
            text,
            calls,
            items,
            is_cut=status == "incomplete",
            id=read_name(response.get("id")),
            model=read_name(response.get("model")),
            tokens=total_tokens(response),
            hosted_calls=hosted,
        )
