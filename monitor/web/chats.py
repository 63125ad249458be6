"""The chats that are open on the page. They live in this process alone."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass

from monitor.authoring.chat import Chat
from monitor.runner.variables import new_id
from monitor.watch.watch import Watch
from monitor.web.access import RefusalError

MOST_OPEN = 20
IDLE_SECONDS = 3600


@dataclass(slots=True)
class _Open:
    chat: Chat
    closing: AsyncExitStack
    used_at: float


class Chats:
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._open: dict[str, _Open] = {}
        self._sweeper: asyncio.Task[None] | None = None

    def listed(self) -> dict[str, Chat]:
        return {chat_id: each.chat for chat_id, each in self._open.items()}

    async def start(self, bot: str, variables: Mapping[str, str]) -> str:
        """Gives its id. Raises AuthoringError and PlayError."""
        if len(self._open) >= MOST_OPEN:
            raise RefusalError(429, f"{MOST_OPEN} chats are open; end one of them first")
        async with AsyncExitStack() as closing:
            runner = await closing.enter_async_context(self._watch.runner())
            chat = Chat(self._watch.plan.project, runner, bot, variables)
            closing.push_async_callback(chat.close)
            await chat.start()
            self._open[chat_id := new_id()] = _Open(chat, closing.pop_all(), self._watch.clock())
        self._sweeper = self._sweeper or asyncio.create_task(self._keep_sweeping())
        return chat_id

    def get(self, chat_id: str) -> Chat:
        if chat_id not in self._open:
            raise RefusalError(404, "this chat has ended, or it is open on another replica")
        self._open[chat_id].used_at = self._watch.clock()
        return self._open[chat_id].chat

    async def end(self, chat_id: str) -> None:
        if ended := self._open.pop(chat_id, None):
            await ended.closing.aclose()

    async def end_idle(self) -> None:
        limit = self._watch.clock() - IDLE_SECONDS
        for chat_id in [chat_id for chat_id, each in self._open.items() if each.used_at < limit]:
            await self.end(chat_id)

    async def aclose(self) -> None:
        if self._sweeper:
            self._sweeper.cancel()
        await asyncio.gather(*map(self.end, list(self._open)))

    async def _keep_sweeping(self) -> None:
        while True:
            await asyncio.sleep(60)
            await self.end_idle()
