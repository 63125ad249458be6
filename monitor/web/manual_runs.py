"""Runs that somebody asked for. They are stored at once, so any replica can tell how they stand."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection

from monitor.records.outcomes import Outcome
from monitor.records.runs import Run, RunKind, SuiteKey
from monitor.runner.script import Script
from monitor.runner.variables import new_id
from monitor.store import history, leases, runs
from monitor.store.errors import StoreError
from monitor.watch.watch import Watch
from monitor.web.access import RefusalError
from monitor.web.rendering import WORST_FIRST

log = logging.getLogger(__name__)

MOST_WAITING = 3  # for one suite


class RunState(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    LOST = "lost"  # its daemon ended first


@dataclass(frozen=True, slots=True)
class RunStanding:
    run: Run
    state: RunState
    plays: dict[str, str]  # ids by case

    @property
    def outcome(self) -> Outcome | None:
        """The worst. A run that is lost, or has no case left, does not pass."""
        if self.state is RunState.RUNNING:
            return None
        return min(self.run.outcomes, key=WORST_FIRST.index, default=Outcome.INCONCLUSIVE)

    def cases(self) -> list[dict[str, Any]]:
        """The worst first."""
        ended = sorted(self.run.reasons.items(), key=lambda it: WORST_FIRST.index(it[1].outcome))
        return [
            {"case": name, "outcome": why.outcome, "reason": why, "play": self.plays.get(name)}
            for name, why in ended
        ]


def run_standing(db: Connection, run_id: str, now: float) -> RunStanding | None:
    # In this order, as the lease is given up after the result is stored.
    is_held = (leases.held_until(db, _lease(run_id)) or 0) > now
    if (run := runs.get(db, run_id)) is None:
        return None
    unfinished = RunState.RUNNING if is_held else RunState.LOST
    state = RunState.FINISHED if run.finished_at else unfinished
    return RunStanding(run, state, history.play_ids(db, run_id))


class ManualRuns:
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._under_way: dict[asyncio.Task[None], SuiteKey] = {}

    async def start(self, key: SuiteKey, scripts: Sequence[Script]) -> Run:
        watch = self._watch
        if list(self._under_way.values()).count(key) >= MOST_WAITING:
            raise RefusalError(429, f"{MOST_WAITING} runs of this suite are waiting already")
        run = Run(new_id(), *key, RunKind.MANUAL, watch.clock())
        async with AsyncExitStack() as holding:
            token = await holding.enter_async_context(watch.holder.token())
            await watch.store.write(_announce, run, token)
            holding.push_async_callback(watch.holder.release, token)
            task = asyncio.create_task(self._play(run, scripts, holding.pop_all()))
        self._under_way[task] = key
        task.add_done_callback(self._under_way.pop)
        return run

    async def aclose(self) -> None:
        for task in self._under_way:
            task.cancel()
        await asyncio.gather(*self._under_way, return_exceptions=True)

    async def _play(self, run: Run, scripts: Sequence[Script], holding: AsyncExitStack) -> None:
        async with holding:
            try:
                await self._watch.play_extra(run, scripts)
            except StoreError as error:
                log.error("run %s is lost: %s", run.id, error)
            except Exception:
                log.exception("a fault in botcanary ended run %s", run.id)


def _lease(run_id: str) -> str:
    return f"run {run_id}"


def _announce(db: Connection, run: Run, token: str) -> None:
    runs.add(db, run)
    leases.take(db, _lease(run.id), token, run.started_at)
