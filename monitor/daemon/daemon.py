"""The parts that `serve` and `serve --once` share, and their upkeep."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from sqlalchemy import Connection

from monitor.alerts.sender import Sender
from monitor.alerts.vitals import Vitals
from monitor.daemon import metrics
from monitor.daemon.reloading import Reloader
from monitor.daemon.reporting import Reporter
from monitor.store import leases, outbox, retention
from monitor.store.errors import StoreError, StoreRefusedError
from monitor.store.store import Store
from monitor.watch.overview import Overview, overview
from monitor.watch.plan import Plan
from monitor.watch.watch import Watch

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 4  # with the store, within a scrape's usual timeout
_LAST_DELIVERIES_SECONDS = 5


class Daemon:
    def __init__(self, config: Path, clock: Callable[[], float] = time.time) -> None:
        """Raises ConfigError and StoreRefusedError."""
        self.clock = clock
        self.reloader = Reloader(config)
        self.settings_at_start = settings = self.reloader.first.settings
        self.store = Store(settings.storage)
        self.sender = Sender(outbox.StoredOutbox(self.store), settings.alerts, clock=clock)
        self._vitals = Vitals(clock)
        self.watch = Watch(
            self.store, self.reloader.first, Reporter(self.sender, self._vitals), clock
        )
        del self.reloader.first  # or it would outlive every reload
        self._overview: Overview | None = None

    async def __aenter__(self) -> Self:
        """Raises StoreRefusedError. A server that is down, or a full disk, may yet recover."""
        try:
            self.store.lock_for_daemon()
            if self.store.path:
                await self.store.write(_take_over)
            await self.watch.sync()
        except StoreError as error:
            if isinstance(error, StoreRefusedError):
                self.store.close()
                raise
        await self._vitals.configure(self.watch.plan.settings)
        await self.watch.prepare()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.sender.drain(_LAST_DELIVERIES_SECONDS)
        await self._vitals.aclose()
        await self.watch.aclose()
        self.store.close()

    async def apply(self, plan: Plan) -> None:
        for key in ("listen", "storage"):
            if getattr(plan.settings, key) != getattr(self.settings_at_start, key):
                log.warning("the new `%s` takes effect at the next start", key)
        if plan.addresses != self.watch.plan.addresses:
            self.sender.swap([])  # their queues may be about to trade names
        try:
            await self.watch.swap(plan)
            with suppress(StoreError):  # then the upkeep does it
                await self.watch.sync()
        finally:
            self.sender.swap(plan.settings.alerts)
        await self._vitals.configure(plan.settings)
        await self.watch.prepare()

    async def prune(self) -> None:
        await self.store.write(retention.protect_evidence)
        limits = self.watch.plan.settings.retention
        while await self.store.write(retention.prune, limits, self.clock()):
            pass

    async def overview(self) -> Overview:
        """Raises StoreError, also when the store does not answer in time."""
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                settings = self.watch.plan.settings
                self._overview = await self.store.read(overview, settings, self.clock())
        except TimeoutError:
            raise StoreError("the store does not answer") from None
        return self._overview

    async def metrics(self) -> bytes:
        try:
            await self.overview()
            store_up = self.store.trouble is None
        except StoreError:
            store_up = False
        process = metrics.ProcessState(
            store_up, self.reloader.succeeded, self.reloader.succeeded_at
        )
        return await asyncio.to_thread(metrics.render, self.watch.plan, self._overview, process)


def _take_over(db: Connection) -> None:
    """We hold the file's lock, so whatever is leased was left by a daemon that is gone."""
    leases.release_all(db)
    outbox.release_all(db)
