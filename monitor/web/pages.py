"""The pages that only read."""

from aiohttp import web
from sqlalchemy import Connection

from monitor.config.values import parse_duration
from monitor.records.plays import Play
from monitor.store import history, runs
from monitor.watch.overview import overview as read_overview
from monitor.web import views
from monitor.web.access import RefusalError
from monitor.web.controls import drift_switches
from monitor.web.links import Paging
from monitor.web.manual_runs import run_standing
from monitor.web.rendering import STATIC
from monitor.web.stories import story
from monitor.web.visit import Visit, found, see_other

_SPANS = {name: parse_duration(name) for name in ("1h", "24h", "7d", "30d")}


async def static_file(visit: Visit) -> web.StreamResponse:
    return web.FileResponse(STATIC / visit.parts["file"], headers={"Cache-Control": "no-cache"})


async def overview(visit: Visit) -> web.Response:
    watch = visit.watch
    values = await visit.read(views.overview_page, watch.plan, watch.clock(), visit.page_number)
    return await visit.page("overview.html", switches=drift_switches(visit), **values)


async def suite(visit: Visit) -> web.Response:
    watch, query = visit.watch, visit.request.query
    values = await visit.read(
        views.suite_page,
        *(watch.plan, visit.suite_key(), watch.clock()),
        page=visit.page_number,
        span=_SPANS.get(query.get("span", "")),
        before=visit.number("before"),
        search=query.get("search", "").strip(),
    )
    return await visit.page("suite.html", spans=_SPANS, **found(values, "suite"))


async def incidents(visit: Visit) -> web.Response:
    watch = visit.watch
    values = await visit.read(views.incidents_page, watch.plan, watch.clock(), visit.page_number)
    return await visit.page("incidents.html", **values)


async def incident(visit: Visit) -> web.Response:
    plan, now, query = visit.watch.plan, visit.watch.clock(), visit.request.query
    case = query.get("suite", ""), query.get("case", "")
    told = found(await visit.read(story, plan, visit.parts["id"], now, *case), "incident")
    state = await visit.read(read_overview, plan.settings, now)
    return await visit.page(
        "incident.html",
        story=told,
        state=state,
        suite=views.standing_of(state, (told.incident.bot, told.shown.suite)),
        paging=Paging(len(told.cases), visit.page_number, 20),
    )


async def run(visit: Visit) -> web.Response:
    """With `case`, its play: the grid has too many cells to look each one up beforehand."""
    standing = found(await visit.read(run_standing, visit.parts["id"], visit.watch.clock()), "run")
    if (case := visit.request.query.get("case")) is None:
        paging = Paging(len(standing.run.reasons), visit.page_number)
        return await visit.page("run.html", standing=standing, paging=paging)
    if case in standing.plays:
        return see_other(visit.link(f"/plays/{standing.plays[case]}"))
    outcome = found(standing.run.reasons.get(case), "play").outcome
    why = f"this play's outcome was `{outcome}`, and its conversation is past `retention`"
    raise RefusalError(404, why)


async def play(visit: Visit) -> web.Response:
    stored, run_id = await visit.read(_play_with_run, visit.parts["id"])
    return await visit.page("play.html", play=found(stored, "conversation"), run_id=run_id)


def _play_with_run(db: Connection, play_id: str) -> tuple[Play | None, str | None]:
    return runs.play(db, play_id), history.run_of(db, play_id)
