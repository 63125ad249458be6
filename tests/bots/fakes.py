"""One small bot behind every protocol, each written from its vendor's specification.

"I am NAME" is remembered, "who am I" asks for it, "hang" is never answered, "fail" is an error
inside a 200, "cut" ends a stream early, "leak" says the request's credentials, "crash" echoes
them in a 500, "reshape" answers in another shape, and "menu" offers a button.
"""

import asyncio
import json
import re
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from urllib.parse import urlsplit

from aiohttp import web

from monitor.authoring.starters.entries import config_yaml, ready_entry
from tests.support.servers import serving

SECRET = "s3cret-4f9a7c2e1b"
BEARER = 'headers: {Authorization: "Bearer ${BOT_TOKEN}"}'
BODY = 'body: {session: "{{ session_id }}", message: "{{ message }}"}'


def sse(*events):
    lines = [each if isinstance(each, str) else json.dumps(each) for each in events]
    return web.Response(
        text="".join(f"data: {line}\n\n" for line in lines), content_type="text/event-stream"
    )


def json_lines(*events):
    return web.Response(text="".join(json.dumps(each) + "\n" for each in events))


def pieces(text):
    return [text[n : n + 4] for n in range(0, len(text), 4)]


class Bots:
    def __init__(self):
        self.said = {}  # by session
        self.closed = []
        self.activities = {}
        self._ids = count(1000)

    def new_id(self, prefix):
        return f"{prefix}-{next(self._ids)}"

    async def answer(self, seen, session, message, earlier=None):
        said = self.said.setdefault(session, []) if earlier is None else list(earlier)
        said.append(message)
        credentials = f"{seen.headers.get('authorization')} {seen.path}"
        await asyncio.sleep(3600 if message == "hang" else 0.002)
        if message == "crash":
            raise web.HTTPInternalServerError(text=credentials)
        if message == "who am I":
            return next((f"You are {m[5:]}" for m in said if m.startswith("I am ")), "A stranger")
        return f"Mine: {credentials}" if message == "leak" else f"Hallo, {message}"

    async def http(self, seen):
        message = seen.json["message"]
        text = await self.answer(seen, seen.json["session"], message)
        return {"reply": text, "error": "boom" if message == "fail" else None}

    async def sse(self, seen):
        message = seen.json["message"]
        text = await self.answer(seen, seen.json["session"], message)
        end = {"cut": [], "fail": [{"error": "boom"}, "[DONE]"]}.get(message, ["[DONE]"])
        return sse(*({"delta": piece} for piece in pieces(text)), *end)

    async def jsonl(self, seen):
        *earlier, message = (m["content"] for m in seen.json["messages"] if m["role"] == "user")
        text = await self.answer(seen, None, message, earlier)
        end = {"cut": [], "fail": [{"error": "boom"}]}.get(message, [{"done": True}])
        return json_lines(*({"message": {"content": piece}} for piece in pieces(text)), *end)

    async def websocket(self, seen):
        socket = web.WebSocketResponse()
        await socket.prepare(seen.request)
        session = self.new_id("socket")
        async for frame in socket:
            message = frame.json()["message"]
            if message == "crash":
                await socket.close(code=1011, message=seen.headers["authorization"].encode())
                break
            key = "other" if message == "reshape" else "delta"
            for piece in pieces(await self.answer(seen, session, message)):
                await socket.send_json({key: piece})
            if message == "cut":
                break
            await socket.send_json({"type": "error" if message == "fail" else "done"})
        return socket

    async def rasa(self, seen):
        if seen.method == "GET":
            return {"events": [], "slots": {}, "latest_message": {}}
        text = await self.answer(seen, seen.json["sender"], seen.json["message"])
        return [] if seen.json["message"] == "fail" else [{"text": text}]

    async def openai(self, seen):
        *earlier, message = (m["content"] for m in seen.json["messages"] if m["role"] == "user")
        text = await self.answer(seen, None, message, earlier)
        deltas = [{"choices": [{"index": 0, "delta": {"content": p}}]} for p in pieces(text)]
        stop = [{"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}, "[DONE]"]
        return sse(*deltas, *{"cut": [], "fail": [{"error": {"message": "x"}}]}.get(message, stop))

    async def a2a(self, seen):
        sent, is_old = seen.json["params"]["message"], "/" in seen.json["method"]
        assert seen.headers["a2a-version"] == ("0.3" if is_old else "1.0")
        context, message = sent.get("contextId") or self.new_id("context"), sent["parts"][0]["text"]
        text = await self.answer(seen, context, message)
        state = "failed" if message == "fail" else "completed"
        status = {"state": state if is_old else f"TASK_STATE_{state.upper()}"}

        def result(kind, old_kind, **body):
            body |= {"contextId": context, "id" if kind == "task" else "taskId": "t1"}
            return {"result": {"kind": old_kind, **body} if is_old else {kind: body}}

        def artifact(words):
            return {"artifactId": "a", "parts": [{"text": words}]}

        if "stream" not in seen.json["method"].lower():
            return result("task", "task", status=status, artifacts=[artifact(text)])
        updates = [
            result("artifactUpdate", "artifact-update", artifact=artifact(piece), append=True)
            for piece in pieces(text)
        ]
        end = [] if message == "cut" else [result("statusUpdate", "status-update", status=status)]
        return sse(*updates, *end)

    async def ag_ui(self, seen):
        *earlier, message = (m["content"] for m in seen.json["messages"] if m["role"] == "user")
        text, name = await self.answer(seen, None, message, earlier), self.new_id("message")
        content = {"type": "TEXT_MESSAGE_CONTENT", "messageId": name}
        ends = {"cut": [], "fail": [{"type": "RUN_ERROR", "message": "boom"}]}
        return sse(
            {"type": "RUN_STARTED"},
            *(content | {"delta": piece} for piece in pieces(text)),
            *ends.get(message, [{"type": "RUN_FINISHED"}]),
        )

    async def directline(self, seen):
        steps = urlsplit(seen.path).path.split("/")
        if steps[-1] == "token":
            return {"token": self.new_id("obtained-token")}
        if steps[-1] == "regionalchannelsettings":
            return {"channelUrlsById": {"directline": f"http://{seen.headers['host']}/"}}
        if steps[-1] == "conversations":
            return {"conversationId": self.new_id("conversation")}
        activities = self.activities.setdefault(steps[-2], [])
        if seen.method == "GET":
            start = int(seen.request.query.get("watermark", 0))
            return {"activities": activities[start:], "watermark": str(len(activities))}
        ours, message = self.new_id("activity"), seen.json.get("text", "welcome")
        text = await self.answer(seen, steps[-2], message)
        if message == "fail":
            text = "Error code: IntegratedAuthenticationNotSupportedInChannel"
        activities.append(seen.json | {"id": ours, "from": {"id": "renamed"}})
        activities.append(
            {"type": "message", "from": {"id": "bot"}, "replyToId": ours, "text": text}
            | {"inputHint": "expectingInput"}
        )
        return {"id": ours}

    async def dialogflow(self, seen):
        message = seen.json["queryInput"]["text"]["text"]
        text = await self.answer(seen, seen.path, message)
        statuses = [{"code": 4, "message": "timed out"} if message == "fail" else {}]
        messages = [{"text": {"text": [text]}}]
        return {"queryResult": {"responseMessages": messages, "webhookStatuses": statuses}}

    async def dify(self, seen):
        if seen.method == "GET":
            return {"data": [{"name": "zip", "value": "01067", "value_type": "string"}]}
        if seen.method == "DELETE":
            self.closed.append(seen.path.split("/")[-1])
            return web.Response(status=204)
        session, message = seen.json["conversation_id"] or self.new_id("chat"), seen.json["query"]
        text = await self.answer(seen, session, message)
        step = {"event": "agent_thought", "id": "s1", "tool": "", "tool_input": ""}
        used = step | {"tool": "lookup;refund", "tool_input": '{"refund": {"order": 7}}'}
        events = [
            *(step, used, used | {"observation": '{"refund": "done"}'}),
            *({"event": "agent_message", "answer": piece} for piece in pieces(text)),
            {"event": "message", "answer": text},
            *{"cut": [], "fail": [{"event": "error"}]}.get(message, [{"event": "message_end"}]),
        ]
        return sse(*(each | {"conversation_id": session, "message_id": "m1"} for each in events))

    async def langgraph(self, seen):
        if seen.path == "/threads":
            return {"thread_id": self.new_id("thread")}
        thread = seen.path.split("/")[2]
        if seen.method == "DELETE":
            self.closed.append(thread)
            return web.Response(status=204)
        message = seen.json["input"]["messages"][0]["content"]
        text = await self.answer(seen, thread, message)
        if message == "fail":
            return {"__error__": {"error": "ValueError", "message": "boom"}}
        messages, call = self.activities.setdefault(thread, []), self.new_id("call")
        messages += [
            {"type": "human", "content": message},
            {"type": "ai", "content": "", "tool_calls": [{"name": "find", "args": {}, "id": call}]},
            {"type": "tool", "tool_call_id": call, "content": '{"found": true}'},
            {
                "type": "ai",
                "content": [{"type": "text", "text": text}] if len(messages) else text,
                "tool_calls": [],
                "response_metadata": {"model_name": "small-1"},
            },
        ]
        return {"messages": messages, "zip": "01067"}

    async def cognigy(self, seen):
        message = seen.json["text"]
        text = await self.answer(seen, seen.json["sessionId"], message)
        stack = [] if message == "fail" else [{"text": text, "data": {}, "source": "bot"}]
        if message == "menu":
            replies = {"text": text, "quickReplies": [{"title": "Yes", "payload": "pressed"}]}
            stack = [{"text": None, "data": {"_cognigy": {"_default": {"_quickReplies": replies}}}}]
        return {"text": text, "data": {}, "outputStack": stack}

    async def voiceflow(self, seen):
        if seen.path.endswith("/session"):
            assert seen.headers["authorization"] == SECRET
            return {"sessionKey": self.new_id("obtained-token")}
        assert seen.headers["authorization"].startswith("obtained-token")
        action = seen.json["action"]
        message = action.get("payload", action["type"])
        text = await self.answer(seen, seen.headers["authorization"], message)
        traces = [] if message == "fail" else [{"type": "text", "payload": {"message": text}}]
        buttons = [{"name": "Yes", "request": {"type": "pressed"}}]
        return {"traces": [*traces, {"type": "choice", "payload": {"buttons": buttons}}]}

    async def n8n(self, seen):
        message = seen.json["chatInput"]
        text = await self.answer(seen, seen.json["sessionId"], message)
        if message.startswith("I am"):  # as a workflow without streaming answers
            return {"output": text}
        end = {"cut": [], "fail": [{"type": "error"}]}.get(message, [{"type": "end"}])
        items = ({"type": "item", "content": piece} for piece in pieces(text))
        return json_lines({"type": "begin"}, *items, *end)


@dataclass
class Kind:
    handler: str
    entry: str  # keys in flow style, with URL for the server's; or a ready configuration's name
    streams: bool = False


_A2A = f"type: a2a, url: 'URL', {BEARER}"
KINDS = {
    "http": Kind("http", f"url: 'URL', {BEARER}, {BODY}, reply: {{text: $.reply, error: $.error}}"),
    "sse": Kind(
        "sse",
        f"url: 'URL', {BEARER}, {BODY}, reply: {{text: $.delta}}, "
        "stream: {format: sse, until: '[DONE]'}",
        streams=True,
    ),
    "jsonl": Kind(
        "jsonl",
        f"url: 'URL', {BEARER}, body: {{messages: '{{{{ history }}}}'}}, "
        "reply: {text: $.message.content}, stream: {format: jsonl, until: {done: true}}",
        streams=True,
    ),
    "websocket": Kind(
        "websocket",
        f"type: websocket, url: 'WS', {BEARER}, {BODY}, reply: {{text: $.delta}}, "
        "until: {type: done}",
        streams=True,
    ),
    "rasa": Kind("rasa", f"type: rasa, url: 'URL', {BEARER}"),
    "openai": Kind(
        "openai",
        "type: openai, base_url: 'URL', api_key: '${BOT_TOKEN}', model: m, stream: true",
        streams=True,
    ),
    "a2a-1.0": Kind("a2a", _A2A),
    "a2a-0.3": Kind("a2a", f"{_A2A}, version: 0.3"),
    "a2a-1.0-stream": Kind("a2a", f"{_A2A}, stream: true", streams=True),
    "a2a-0.3-stream": Kind("a2a", f"{_A2A}, version: 0.3, stream: true", streams=True),
    "ag-ui": Kind("ag_ui", f"type: ag-ui, url: 'URL', {BEARER}", streams=True),
    "directline": Kind("directline", "directline"),
    "copilot-studio": Kind("directline", "copilot-studio"),
    "dialogflow-cx": Kind(
        "dialogflow",
        f"type: dialogflow-cx, url: 'URL', {BEARER}, environment: live, "
        "agent: projects/p/locations/global/agents/a",
    ),
    "dify": Kind("dify", "dify", streams=True),
    "langgraph": Kind("langgraph", "langgraph"),
    "cognigy": Kind("cognigy", "cognigy"),
    "voiceflow": Kind("voiceflow", "voiceflow"),
    "n8n": Kind("n8n", "n8n", streams=True),
}


@contextmanager
def fake_bot(name, monkeypatch, timeout="20s", concurrency=4):
    """Gives the bot, and a monitor.yaml for it."""
    kind, bots = KINDS[name], Bots()
    limits = f"timeout: {timeout}", f"concurrency: {concurrency}"

    async def handle(seen):
        is_message = b"reshape" in seen.body or "reshape" in seen.path
        return {"other": [1]} if is_message else await getattr(bots, kind.handler)(seen)

    with serving(handle) as server:
        bots.requests = server.requests
        if ":" in kind.entry:
            entry = kind.entry.replace("URL", server.url).replace("WS", f"ws{server.url[4:]}")
            config = f"bots:\n  support: {{{entry}, {', '.join(limits)}}}\n"
        else:
            entry = ready_entry(kind.entry, server.url)
            entry.yaml = re.sub(r"(?m)^# (?=state:|  )", "", entry.yaml)  # Dify's is optional
            entry.yaml += "\n".join([*limits, ""])
            config = config_yaml("support", entry)
            for variable in entry.variables:
                monkeypatch.setenv(variable, SECRET)
        monkeypatch.setenv("BOT_TOKEN", SECRET)
        monkeypatch.setenv("BOT_URL", f"{server.url}/{SECRET}/token")
        yield bots, config
