"""`serve --once`: what the daemon would do now, for cron."""

import asyncio
import os
from contextlib import aclosing
from pathlib import Path

from monitor.daemon.daemon import Daemon
from monitor.net.access import Access
from monitor.net.client import Client
from monitor.net.request import Request
from monitor.records.runs import SuiteKey
from monitor.watch.overview import Overview

_DELIVERY_SECONDS = 30
_BEYOND_CONFIRMATION_SECONDS = 30


async def run_once(daemon: Daemon) -> Overview:
    """Plays the suites that are due and sees their suspicions through. Raises StoreError."""
    daemon.sender.start()
    with daemon.watch.holder.renewing():
        await daemon.watch.keep_up()
        ended = await asyncio.gather(
            *(_see_through(daemon, key) for key in daemon.watch.plan.suites), return_exceptions=True
        )
    for error in filter(None, ended):
        raise error
    await daemon.watch.keep_up()  # a silence may have ended meanwhile
    await daemon.prune()
    await daemon.sender.drain(_DELIVERY_SECONDS)
    return await daemon.overview()


async def _see_through(daemon: Daemon, key: SuiteKey) -> None:
    """What is due much later, such as a rerun past the bot's cache, is left to the next call."""
    watch = daemon.watch
    planned, started = watch.plan.suites[key], watch.clock()
    longest_wait = planned.suite.regression.confirm_for + _BEYOND_CONFIRMATION_SECONDS
    while (again_at := await watch.advance(key, due_by=started)) is not None:
        if again_at - watch.clock() > longest_wait:
            return
        await asyncio.sleep(again_at - watch.clock())


def write_textfile(path: Path, metrics: bytes) -> None:
    """Atomically, since node_exporter may read it at any moment."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_bytes(metrics)
    draft.replace(path)


async def push(url: str, metrics: bytes) -> None:
    """Replaces the whole group at a Pushgateway, so that ended incidents leave it."""
    if "/metrics/job/" not in url:
        url = f"{url.rstrip('/')}/metrics/job/botcanary"
    request = Request("PUT", url, {"content-type": "text/plain; version=0.0.4"}, metrics)
    async with aclosing(Client(Access())) as client:
        await client.channel().fetch(request)
