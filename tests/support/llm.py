"""A scripted OpenAI-compatible server: judge, generated user, embeddings and `openai` bot.

    with scripted_llm(judge=lambda question, conversation: "sorry" in conversation) as llm:
        config = http_bot(url) + llm.config()

`llm.judge`, `llm.user` and `llm.fault` may be replaced while it runs.
"""

import asyncio
import re
import zlib
from contextlib import contextmanager
from itertools import cycle

import orjson
from aiohttp import web

from tests.support.servers import serving


def completion(content, finish_reason="stop", **message):
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "model": "scripted-2027",
        "system_fingerprint": "fp_1",
        "choices": [
            {
                "index": 0,
                "finish_reason": finish_reason,
                "message": {"role": "assistant", "content": content, **message},
            }
        ],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


def event_stream(*events):
    """Each event is JSON, or a text such as "[DONE]"."""
    data = [each if isinstance(each, str) else orjson.dumps(each).decode() for each in events]
    text = "".join(f"data: {each}\n\n" for each in data)
    return web.Response(text=text, content_type="text/event-stream")


def saying(*messages):
    """A generated user who says these in turn, and then starts again."""
    remaining = cycle(messages)
    return lambda instruction, conversation: next(remaining)


def _error(status, **headers):
    return web.json_response({"error": {"message": "no"}}, status=status, headers=headers)


# Values for `fault`: the ways in which an LLM lets us down.
FAULTS = {
    "down": lambda seen: _error(500, **{"retry-after": "0"}),
    "slow": lambda seen: asyncio.sleep(60),
    "rate-limited": lambda seen: _error(429, **{"retry-after": "3600"}),
    "unauthorised": lambda seen: _error(401),
    "refusing": lambda seen: completion(None, refusal="I cannot help with that."),
    "filtered": lambda seen: completion("", "content_filter"),
    "truncated": lambda seen: completion('{"pass": tr', "length"),
    "empty": lambda seen: completion(""),
    "no choices": lambda seen: {"choices": []},
    "an error in a 200": lambda seen: _error(200),
    "a web page": lambda seen: web.Response(text="<h1>Sign in</h1>", content_type="text/html"),
}


class ScriptedLlm:
    """`judge(question, conversation)` gives a boolean or a score, `user(...)` the next message.

    Both are given text. `fault(seen)` answers in their place, unless it gives None.
    """

    api_key = "scripted-llm-key"

    def __init__(self, judge, user):
        self.judge, self.user, self.fault = judge, user, None
        self.requests = []
        self.base_url = None

    def config(self, extra=""):
        """The `llm` section of a monitor.yaml. `extra` are more keys for it, in flow style."""
        access = f"base_url: '{self.base_url}', api_key: {self.api_key}"
        return f"llm: {{model: scripted, embeddings: scripted-vectors, {access}, {extra}}}\n"

    def calls(self, role):
        """The requests that went to the "judge", the "generator" or the "embeddings"."""
        return [seen for seen in self.requests if _role(seen) == role]

    def handle(self, seen):
        if self.fault and (answer := self.fault(seen)) is not None:
            return answer
        if _role(seen) == "embeddings":
            vectors = enumerate(map(_word_counts, seen.json["input"]))
            return {"data": [{"index": n, "embedding": vector} for n, vector in vectors]}
        system, conversation = (message["content"] for message in seen.json["messages"])
        if _role(seen) == "generator":
            return completion(self.user(system, conversation))
        answers = {}
        for n, question in re.findall(r"^Question (\d+): (.*)", system, re.MULTILINE):
            value = self.judge(question, conversation)
            field = "pass" if isinstance(value, bool) else "score"
            answers[n] = {"reason": f"scripted {value}", field: value}
        return completion(orjson.dumps(answers if len(answers) > 1 else answers["1"]).decode())


@contextmanager
def scripted_llm(judge=lambda question, conversation: True, user=lambda *prompts: "I have moved"):
    llm = ScriptedLlm(judge, user)
    with serving(llm.handle) as server:
        llm.base_url, llm.requests = f"{server.url}/v1", server.requests
        yield llm


def _role(seen):
    if "input" in seen.json:
        return "embeddings"
    return "judge" if seen.json["messages"][0]["content"].startswith("You judge") else "generator"


def _word_counts(text):
    vector = [0.0] * 256
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % len(vector)] += 1
    return vector
