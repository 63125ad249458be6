"""What plays have to agree on with each other."""

import asyncio
from contextlib import AbstractAsyncContextManager
from typing import Any
from weakref import WeakValueDictionary

from monitor.records.plays import CaseKey


class Coordination:
    """Within one process, and forgetting all at its end.

    The daemon's subclass extends it through the store, and outlives a reload.
    """

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._slots: dict[tuple[str, int], asyncio.Semaphore] = {}

    def lock(self, name: str) -> AbstractAsyncContextManager[Any]:
        """Held from set-up to teardown by a case with this `lock`."""
        return self._locks.setdefault(name, asyncio.Lock())

    def slot(self, bot: str, concurrency: int) -> AbstractAsyncContextManager[Any]:
        """Held during a conversation."""
        if (bot, concurrency) not in self._slots:
            self._slots[bot, concurrency] = asyncio.Semaphore(concurrency)
        return self._slots[bot, concurrency]

    async def owe_teardown(self, play_id: str, key: CaseKey, values: dict[str, Any]) -> None:
        """Called before a case with a teardown sends anything, and again as it captures values.

        After a crash, `Runner.tear_down` can make up for it with the last `values`.
        """

    async def settle_teardown(self, play_id: str) -> None:
        """The teardown was sent."""
