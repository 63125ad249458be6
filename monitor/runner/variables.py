"""The variables of one play."""

import os
from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from monitor.config.patterns import patiently
from monitor.config.templates import Template
from monitor.records.plays import Play, Reply
from monitor.runner.capture import Capture
from monitor.runner.script import Script


def new_id() -> str:
    return os.urandom(8).hex()


class PlayVariables:
    def __init__(self, script: Script, play_id: str, like: Play) -> None:
        """`unique` and `today` follow from `like`: the play itself, or the one that it repeats."""
        self.given: dict[str, Any] = {
            "session_id": f"botcanary-{play_id}",
            "unique": like.id[:10],
            "today": datetime.fromtimestamp(like.started_at, ZoneInfo(script.timezone)).date(),
        }
        for name, value in script.variables.items():
            self.given[name] = value.value(self.given) if isinstance(value, Template) else value
        self.captured: dict[str, Any] = {}
        self.all = dict(self.given)
        self.on_capture: Callable[[], Awaitable[None]] | None = None

    def is_captured(self, names: frozenset[str]) -> bool:
        return not names.isdisjoint(self.captured)

    async def capture(self, captures: Mapping[str, Capture], reply: Reply) -> list[str]:
        """Take the values from the reply. Returns the names that it has none for."""
        missing = []
        for name, capture in captures.items():
            value = await patiently(partial(capture.take, reply, self.all), reply.size)
            if value is None:
                missing.append(name)
            else:
                self.all[name] = self.captured[name] = value
        if self.on_capture:
            await self.on_capture()
        return missing
