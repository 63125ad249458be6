"""Calls through the openai SDK. Importing this module takes about half a second."""

import asyncio
import logging
from functools import cache
from typing import Any

import httpx2
from openai import AsyncOpenAI, omit
from openai.types.chat import ChatCompletionMessageParam
from openai.types.shared_params import ResponseFormatJSONSchema

from monitor.llm.answers import Answer, CallError
from monitor.llm.ledger import CallResult
from monitor.llm.settings import LlmEndpoint
from monitor.net.client import Client
from monitor.net.pacing import retry_after_seconds
from monitor.net.response import Response
from monitor.records.outcomes import PlayError, Reason

_PAUSE = 0.5
_CHARACTERS_PER_TOKEN = 4
_FLAWS = {"length": "the answer was cut off", "content_filter": "the answer was filtered"}
_RESULTS = {
    Reason.TIMEOUT: CallResult.TIMEOUT,
    Reason.RATE_LIMITED: CallResult.RATE_LIMITED,
    Reason.CONNECTION: CallResult.UNAVAILABLE,
    Reason.CREDENTIALS: CallResult.UNAVAILABLE,
    Reason.OWN_NETWORK: CallResult.UNAVAILABLE,
    Reason.HTTP_STATUS: CallResult.UNAVAILABLE,
}

logging.getLogger("httpx2").setLevel(logging.WARNING)  # it would log the placeholder address


class Api:
    """One endpoint. Each method makes one request, and raises CallError."""

    def __init__(self, endpoint: LlmEndpoint, via: httpx2.AsyncBaseTransport | None = None) -> None:
        self._endpoint = endpoint
        self._client = Client(endpoint)
        transport = via or _Transport(endpoint, self._client)
        self._sdk = AsyncOpenAI(
            api_key="unused",
            base_url="http://llm.invalid",
            max_retries=0,
            http_client=httpx2.AsyncClient(transport=transport, trust_env=False),
        )

    async def aclose(self) -> None:
        await self._client.aclose()

    async def chat(self, system: str, user: str, schema: dict[str, Any] | None) -> Answer[str]:
        messages: list[ChatCompletionMessageParam] = [
            {"role": "system", "content": system},
            {"role": "user", "content": user},
        ]
        form: ResponseFormatJSONSchema | None = None
        if schema and self._endpoint.structured_output:
            form = {
                "type": "json_schema",
                "json_schema": {"name": "verdicts", "strict": True, "schema": schema},
            }
        completion = await self._sdk.chat.completions.create(
            model=str(self._endpoint.model),
            messages=messages,
            response_format=form or omit,
            extra_body=self._endpoint.parameters(),
        )
        # The SDK does not validate what it parses.
        try:
            choice = completion.choices[0]
            text = "".join([choice.message.refusal or choice.message.content or ""])
            flaw = "it refused" if choice.message.refusal else _FLAWS.get(choice.finish_reason)
        except (AttributeError, LookupError, TypeError):
            raise CallError("the response is no chat completion") from None
        usage = completion.usage
        return Answer(
            text,
            _tokens(usage, "prompt_tokens", system + user),
            _tokens(usage, "completion_tokens", text),
            flaw,
        )

    async def embed(self, texts: list[str]) -> Answer[list[Any]]:
        created = await self._sdk.embeddings.create(
            model=str(self._endpoint.model),
            input=texts,
            encoding_format="float",
            extra_body=self._endpoint.options,
        )
        try:
            ordered = sorted(created.data, key=lambda item: item.index or 0)
            vectors = [item.embedding for item in ordered]
        except (AttributeError, TypeError):
            raise CallError("the response holds no embeddings") from None
        return Answer(vectors, _tokens(created.usage, "prompt_tokens", "".join(texts)))


@cache
def warm_up() -> None:
    """The SDK imports and builds much on its first call. This makes one that goes nowhere."""
    answer = {"choices": [{"message": {}}], "data": [{"embedding": [0.0]}], "usage": {}}
    nowhere = httpx2.MockTransport(lambda _: httpx2.Response(200, json=answer))
    api = Api(LlmEndpoint.model_construct(model="none"), nowhere)

    async def call() -> None:
        await api.chat("", "", {"type": "object"})
        await api.embed([""])

    asyncio.run(call())


class _Transport(httpx2.AsyncBaseTransport):
    """Sends the SDK's requests under our limits.

    Only their path and body are used, so nothing that the SDK takes from OPENAI_* variables
    goes out, and it never sees an address or a key that it could log.
    """

    def __init__(self, endpoint: LlmEndpoint, client: Client) -> None:
        self._endpoint = endpoint
        self._client = client

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        ours = self._endpoint.request(request.url.path.lstrip("/"), await request.aread())
        response = None
        try:
            response = await self._client.channel().fetch(ours, check=False)
            response.raise_for_status()
            body = response.json()
        except PlayError as error:
            result = _RESULTS.get(error.reason, CallResult.UNUSABLE)
            raise CallError(error.detail, error.quote, result, _retry_after(response)) from None
        if not isinstance(body, dict) or body.get("error"):
            raise CallError("the response holds no answer", response.text)
        return httpx2.Response(200, json=body)


def _retry_after(response: Response | None) -> float | None:
    if response is None:
        return _PAUSE
    if 300 <= response.status < 500 and response.status not in (408, 409, 429):
        return None
    asked = retry_after_seconds(response.headers.get("retry-after", ""))
    return _PAUSE if asked is None else asked


def _tokens(usage: object, name: str, text: str) -> int:
    """An API that reports none is estimated, so that the budget holds for it too."""
    reported = getattr(usage, name, None)
    if isinstance(reported, int) and 0 < reported < 2**24:
        return reported
    return len(text) // _CHARACTERS_PER_TOKEN
