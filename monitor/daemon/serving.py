"""`serve`: the scheduler, the HTTP endpoints and the upkeep, until told to stop."""

import asyncio
import logging
import os
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from aiohttp import web
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest

from monitor.daemon.daemon import Daemon
from monitor.daemon.scheduler import Scheduler
from monitor.store.errors import StoreError
from monitor.watch.plan import Plan
from monitor.watch.upkeep import Upkeep
from monitor.web.app import add_site

log = logging.getLogger(__name__)

_UPKEEP_SECONDS = 2
_PRUNE_SECONDS = 60
_STORE_SILENT_SECONDS = 20
_METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class CannotListenError(Exception):
    pass


class Server:
    def __init__(self, daemon: Daemon, switches: object = None) -> None:
        """`switches` are the demo bot's, for its page."""
        self.daemon = daemon
        self.app = web.Application()
        self._scheduler = Scheduler(daemon.watch)
        self._store_trouble: str | None = None
        self._store_answered_at = time.monotonic()
        self._stands_by = False
        self._process = CollectorRegistry()
        ProcessCollector(registry=self._process)
        add_site(
            self.app,
            daemon.watch,
            switches=switches,
            reload_failed=lambda: not daemon.reloader.succeeded,
        )
        self.app.add_routes(
            [
                web.get("/metrics", self._metrics),
                web.get("/healthz", self._health),
                web.get("/readyz", self._readiness),
            ]
        )

    async def run(self, stop: asyncio.Event) -> None:
        """A part that dies ends the process, which is better than going on without it."""
        daemon = self.daemon
        runner = web.AppRunner(self.app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            await self._listen(runner)
            daemon.sender.start()
            async with asyncio.TaskGroup() as parts:
                tasks = [
                    parts.create_task(self._scheduler.run()),
                    parts.create_task(daemon.reloader.run(self._apply)),
                    parts.create_task(daemon.watch.holder.keep_renewing()),
                    parts.create_task(_every(_UPKEEP_SECONDS, self._keep_up)),
                    parts.create_task(_every(_PRUNE_SECONDS, daemon.prune)),
                ]
                await stop.wait()
                log.info("stopping")
                for task in tasks:
                    task.cancel()
        finally:
            await runner.cleanup()

    async def _listen(self, runner: web.AppRunner) -> None:
        plan = self.daemon.watch.plan
        address = plan.settings.listen
        try:
            await web.TCPSite(runner, address.host, address.port).start()
        except OSError as error:
            why = os.strerror(error.errno) if error.errno and error.errno > 0 else error
            raise CannotListenError(f"cannot listen on {address.source}: {why}") from None
        log.info("watching %s; the page and /metrics are at %s", plan, address.url)

    async def _apply(self, plan: Plan) -> None:
        await self.daemon.apply(plan)
        self._scheduler.reschedule()

    async def _keep_up(self) -> None:
        with suppress(StoreError):
            await self._follow(await self.daemon.watch.keep_up())
        trouble = self.daemon.store.trouble
        if trouble and not self._store_trouble:
            log.error("%s; no run is played until it works again", trouble)
        elif self._store_trouble and not trouble:
            log.info("the store works again")
        self._store_trouble, self._store_answered_at = trouble, time.monotonic()

    async def _follow(self, upkeep: Upkeep) -> None:
        if upkeep.stands_by and not self._stands_by:
            log.warning("another replica has loaded other files; this one plays nothing for now")
        elif self._stands_by and not upkeep.stands_by:
            log.info("this replica's files count again")
            self._scheduler.reschedule()
        self._stands_by = upkeep.stands_by
        await self._scheduler.follow_up(upkeep.follow_ups)

    async def _metrics(self, _: web.Request) -> web.Response:
        body = await self.daemon.metrics() + generate_latest(self._process)
        return web.Response(body=body, headers={"Content-Type": _METRICS_TYPE})

    async def _health(self, _: web.Request) -> web.Response:
        return _verdict(self._scheduler.trouble)

    async def _readiness(self, _: web.Request) -> web.Response:
        is_silent = time.monotonic() - self._store_answered_at > _STORE_SILENT_SECONDS
        # Anybody may ask, so the cause, which names hosts and paths, is in the log alone.
        is_down = is_silent or self.daemon.store.trouble
        return _verdict("the store cannot be written" if is_down else self._scheduler.trouble)


def _verdict(trouble: str | None) -> web.Response:
    return web.Response(text=f"{trouble or 'ok'}\n", status=503 if trouble else 200)


async def _every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await chore()
        except StoreError:
            pass  # the upkeep logs the store's trouble once
        except Exception:
            log.exception("a fault in botcanary ended a chore")
        await asyncio.sleep(seconds)
