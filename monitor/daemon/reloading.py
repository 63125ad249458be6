"""Loads the configuration, and again when asked to or when one of its files changes."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from monitor.config.problems import ConfigError
from monitor.daemon.memory import collector_paused
from monitor.project.loader import Loader, suite_files
from monitor.project.project import Project
from monitor.records.text import count
from monitor.watch.plan import Plan

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_POLLS_BEFORE_REMOVING = 10
_MAX_LOGGED_PROBLEMS = 20

Stamps = dict[Path, tuple[int, ...]]


class Reloader:
    def __init__(self, path: Path) -> None:
        """Raises ConfigError."""
        self._path = path
        self._asked = asyncio.Event()
        self._loaded: Stamps = {}
        self.succeeded = True
        self.succeeded_at = time.time()
        self.first = self._load()
        self._parts = _parts(self.first)

    def ask(self) -> None:
        self._asked.set()

    async def run(self, apply: Callable[[Plan], Awaitable[None]]) -> None:
        seen = self._loaded
        while True:
            before, seen = seen, await self._poll()
            if self._asked.is_set() or (seen != self._loaded and seen == before):
                await self._reload(apply)

    async def _poll(self) -> Stamps:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._asked.wait(), _POLL_SECONDS)
        return await asyncio.to_thread(self._stamps)

    async def _stays_unchanged(self) -> bool:
        for _ in range(_POLLS_BEFORE_REMOVING):
            if await self._poll() != self._loaded or self._asked.is_set():
                return False
        return True

    async def _reload(self, apply: Callable[[Plan], Awaitable[None]]) -> None:
        succeeded, was_asked = False, self._asked.is_set()
        self._asked.clear()
        try:
            plan = await asyncio.to_thread(lambda: Plan(self._load()))
            parts = _parts(plan.project)
            # A half-written file can be valid, and would close incidents and drop baselines.
            if not (was_asked or parts >= self._parts or await self._stays_unchanged()):
                self._loaded = {}
                return
            await apply(plan)
            self._parts = parts
        except ConfigError as error:
            for problem in error.problems[:_MAX_LOGGED_PROBLEMS]:
                log.error("%s", problem)
            found = count(len(error.problems), "problem")
            log.error("not reloaded (%s): the previous configuration keeps running", found)
        except Exception:
            log.exception("a fault in botcanary ended the reload")
        else:
            succeeded, self.succeeded_at = True, time.time()
            log.info("reloaded: %s", plan)
        self.succeeded = succeeded

    def _load(self) -> Project:
        started = time.time_ns()
        self._loader = Loader(self._path)
        try:
            with collector_paused():
                return self._loader.project()
        finally:
            # A file that changed while it was read is left out, so that it is read again.
            stamps, during = self._stamps(), range(started, time.time_ns())
            self._loaded = {p: s for p, s in stamps.items() if not s or s[-1] not in during}

    def _stamps(self) -> Stamps:
        suites = (file for entry in self._loader.suite_paths for file in suite_files(entry))
        return {path: _stamp(path) for path in (*self._loader.files, *suites)}


def _parts(project: Project) -> set[object]:
    """The cases and the receivers."""
    return {script.key for script in project.scripts} | {r.name for r in project.settings.alerts}


def _stamp(path: Path) -> tuple[int, ...]:
    """Of the file that any symlinks lead to, so that a ConfigMap's swap shows."""
    try:
        stat = path.stat()
    except OSError:
        return ()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
