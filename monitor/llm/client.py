"""Asks the LLMs, within the budget and the time limit. No fault here is ever the bot's."""

import asyncio
import copy
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

from monitor.config.secrets import scrub
from monitor.llm.answers import Answer, CallError
from monitor.llm.ledger import Call, CallResult, Ledger
from monitor.llm.settings import LlmSettings, Role
from monitor.net.client import timed_out
from monitor.records.outcomes import PlayError, Reason

if TYPE_CHECKING:
    from monitor.llm.sdk import Api

A = TypeVar("A")
T = TypeVar("T")

_MAX_QUOTE = 2_000


class Llm:
    def __init__(self, settings: LlmSettings, ledger: Ledger | None = None) -> None:
        self.settings = settings
        self.ledger = ledger or Ledger()
        self.cache_for = settings.cache_for
        self._apis: dict[Role, Api] = {}
        self._loading = asyncio.Lock()

    def uncached(self) -> "Llm":
        """The same connections and budget, without cached verdicts. It needs no closing."""
        view = copy.copy(self)
        view.cache_for = 0
        return view

    async def prepare(self) -> None:
        """Load the SDK, off the event loop. The first call does so too, beside running plays."""
        async with self._loading:
            if not self._apis:
                self._apis.update(await asyncio.to_thread(self._load))

    async def aclose(self) -> None:
        for api in self._apis.values():
            await api.aclose()

    async def chat(
        self,
        role: Role,
        system: str,
        user: str,
        read: Callable[[str], T],
        schema: dict[str, Any] | None = None,
    ) -> T:
        """What `read` makes of the answer. It raises CallError to have another one asked for."""
        return await self._ask(
            role,
            len(system) + len(user),
            lambda api: api.chat(scrub(system), scrub(user), schema),
            lambda text: read(_without_thoughts(text)),
        )

    async def embed(self, texts: list[str], read: Callable[[list[Any]], T]) -> T:
        return await self._ask(
            Role.EMBEDDINGS,
            sum(map(len, texts)),
            lambda api: api.embed(list(map(scrub, texts))),
            read,
        )

    def _load(self) -> "dict[Role, Api]":
        from monitor.llm.sdk import Api, warm_up

        warm_up()
        return {role: Api(endpoint) for role, endpoint in self.settings.endpoints.items()}

    async def _ask(
        self,
        role: Role,
        length: int,
        send: "Callable[[Api], Awaitable[Answer[A]]]",
        read: Callable[[A], T],
    ) -> T:
        endpoint = self.settings.endpoints[role]
        if length > endpoint.max_prompt_length:
            why = f"{length:,} characters are more than `max_prompt_length` allows"
            raise self._failure(role, CallError(why))
        await self.prepare()
        clock = asyncio.get_running_loop().time
        deadline = clock() + endpoint.timeout
        attempts = endpoint.attempts
        while True:
            try:
                return await self._call(role, send, read, deadline)
            except CallError as error:
                attempts -= 1
                pause = error.retry_after
                if not attempts or pause is None or clock() + pause >= deadline:
                    raise self._failure(role, error) from None
                await asyncio.sleep(pause)

    async def _call(
        self,
        role: Role,
        send: "Callable[[Api], Awaitable[Answer[A]]]",
        read: Callable[[A], T],
        deadline: float,
    ) -> T:
        if not await self.ledger.reserve(self.settings.budget):
            raise PlayError(Reason.BUDGET, "today's `budget` for the LLM is spent")
        tokens = 0, 0
        try:
            try:
                async with asyncio.timeout_at(deadline):
                    answer = await send(self._apis[role])
            except TimeoutError:
                why = timed_out(self.settings.endpoints[role].timeout).detail
                raise CallError(why, "", CallResult.TIMEOUT, None) from None
            tokens = answer.input_tokens, answer.output_tokens
            if answer.flaw:
                raise CallError(answer.flaw, str(answer.content))
            value = read(answer.content)
        except CallError as error:
            await self.ledger.record(Call(role, error.result, *tokens))
            raise
        await self.ledger.record(Call(role, CallResult.OK, *tokens))
        return value

    def _failure(self, role: Role, error: CallError) -> PlayError:
        return PlayError(
            Reason.GENERATOR if role is Role.GENERATOR else Reason.JUDGE,
            f"the {role} ({self.settings.endpoints[role].model}) failed: {error.detail}",
            scrub(error.quote)[:_MAX_QUOTE],
        )


def _without_thoughts(text: str) -> str:
    """Reasoning models on local servers put their thinking before the answer."""
    text = text.strip()
    return text.partition("</think>")[2].strip() if text.startswith("<think>") else text
