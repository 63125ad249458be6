"""The leases that this process holds, and the coordination of plays through the store."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import CaseKey
from monitor.runner.coordination import Coordination
from monitor.runner.variables import new_id
from monitor.store import leases, teardowns
from monitor.store.errors import StoreError
from monitor.store.store import Store

_RENEW_SECONDS = leases.LEASE_SECONDS / 5
_LOCK_POLL_SECONDS = 0.2


class Holder:
    def __init__(self, store: Store, clock: Callable[[], float], *, guest: bool = False) -> None:
        """A `guest` is a command that works beside the daemon."""
        self.guest = guest
        self.store = store
        self.clock = clock
        self._tokens: set[str] = set()

    async def keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(_RENEW_SECONDS)
            if self._tokens:
                with suppress(StoreError):  # the check at commit decides
                    await self.store.write(leases.renew, list(self._tokens), self.clock())

    @contextmanager
    def renewing(self) -> Iterator[None]:
        task = asyncio.create_task(self.keep_renewing())
        try:
            yield
        finally:
            task.cancel()

    @asynccontextmanager
    async def token(self) -> AsyncIterator[str]:
        """A token whose lease, once taken, is renewed within the block and released on an error."""
        token = (leases.GUEST if self.guest else "") + new_id()
        self._tokens.add(token)
        try:
            yield token
        except BaseException:
            await self.release(token)
            raise
        finally:
            self._tokens.discard(token)

    async def release(self, token: str) -> None:
        with suppress(StoreError):  # then it expires
            await self.store.write(leases.release, token)


class StoredLocks(Coordination):
    """Locks hold for the whole installation."""

    def __init__(self, holder: Holder) -> None:
        super().__init__()
        self._holder = holder
        self._store = holder.store

    @asynccontextmanager
    async def lock(self, name: str) -> AsyncIterator[None]:
        holder = self._holder
        lease = f"lock {hashlib.sha256(name.encode()).hexdigest()}"  # a name may hold a secret
        async with super().lock(name), holder.token() as token:
            with as_inconclusive():
                while not await self._store.write(leases.take, lease, token, holder.clock()):
                    await asyncio.sleep(_LOCK_POLL_SECONDS)
            yield
            await holder.release(token)


class StoredCoordination(StoredLocks):
    """Owed teardowns outlive a crash, too. For plays under their suite's lease."""

    async def owe_teardown(self, play_id: str, key: CaseKey, values: dict[str, Any]) -> None:
        with as_inconclusive():
            await self._store.write(teardowns.owe, teardowns.Owed(play_id, key, values))

    async def settle_teardown(self, play_id: str) -> None:
        with suppress(StoreError):  # then it is sent once more
            await self._store.write(teardowns.settle, play_id)


@contextmanager
def as_inconclusive() -> Iterator[None]:
    """A play that needs the store and cannot have it says nothing about the bot."""
    try:
        yield
    except StoreError as error:
        raise PlayError(Reason.INTERNAL, str(error)) from None
