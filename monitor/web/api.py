"""The part of the JSON API that only reads."""

import asyncio
import time
from typing import Any

from aiohttp import web
from sqlalchemy import Connection

from monitor.records.outcomes import Outcome
from monitor.records.runs import Run, SuiteKey
from monitor.store import history, runs
from monitor.watch.overview import overview
from monitor.watch.plan import Plan
from monitor.web.manual_runs import RunState, run_standing
from monitor.web.stories import story
from monitor.web.views import RUNS_IN_GRID, recent_changes, standing_of
from monitor.web.visit import Visit, found

_LONGEST_WAIT = 3600
_POLL_SECONDS = 0.25


async def status(visit: Visit) -> web.Response:
    stored = await visit.read(_status, visit.watch.plan, visit.watch.clock())
    return await visit.json(stored | {"reload_failed": visit.site.reload_failed()})


async def suite(visit: Visit) -> web.Response:
    asked = visit.watch.plan, visit.suite_key(), visit.watch.clock(), visit.number("before")
    return await visit.json(found(await visit.read(_suite, *asked), "suite"))


async def incident(visit: Visit) -> web.Response:
    stored = await visit.read(story, visit.watch.plan, visit.parts["id"], visit.watch.clock())
    told = found(stored, "incident")
    notifications = [
        {
            "receiver": each.notification.receiver,
            "status": each.notification.status,
            "state": each.state,
            "created_at": each.notification.created_at,
            "ended_at": each.ended_at,
            "error": each.error,
        }
        for each in told.deliveries
    ]
    return await visit.json(
        {
            "incident": told.incident,
            "summary": told.message.summary,
            "changes": told.message.changes,
            "notifications": notifications,
            "controls": told.controls,
        }
    )


async def run(visit: Visit) -> web.Response:
    """With `wait`, it holds the answer back for so many seconds while the run is under way."""
    end = time.monotonic() + min(visit.number("wait") or 0, _LONGEST_WAIT)
    while True:
        stored = await visit.read(run_standing, visit.parts["id"], visit.watch.clock())
        standing = found(stored, "run")
        if standing.state is not RunState.RUNNING or time.monotonic() >= end:
            break
        await asyncio.sleep(_POLL_SECONDS)
    result = {"state": standing.state, "outcome": standing.outcome, "cases": standing.cases()}
    return await visit.json(_run(standing.run) | result)


async def play(visit: Visit) -> web.Response:
    stored = await visit.read(runs.play, visit.parts["id"])
    return await visit.json(found(stored, "conversation").as_json())


def _status(db: Connection, plan: Plan, now: float) -> dict[str, Any]:
    return overview(db, plan.settings, now).as_json() | {"changes": recent_changes(db, now)}


def _suite(
    db: Connection, plan: Plan, key: SuiteKey, now: float, before: float | None
) -> dict[str, Any] | None:
    standing = standing_of(overview(db, plan.settings, now), key)
    latest = history.latest_runs(db, key, RUNS_IN_GRID, before)
    return standing.as_json() | {"runs": list(map(_run, latest))} if standing else None


def _run(run: Run) -> dict[str, Any]:
    names = "id", "bot", "suite", "kind", "started_at", "finished_at"
    outcomes = run.outcomes
    totals = {outcome.value: outcomes[outcome] for outcome in Outcome}
    return {name: getattr(run, name) for name in names} | {"outcomes": totals}
