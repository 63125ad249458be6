"""What an operator can do. The page's forms and the API share these, with the same names."""

from dataclasses import fields
from functools import partial
from typing import Literal

from aiohttp import web
from pydantic import Field, field_validator
from sqlalchemy import Connection

from monitor.config.model import Model, unknown
from monitor.config.values import Duration, Name, OneOrMore
from monitor.project.selection import select
from monitor.records.controls import ControlKind, Scope
from monitor.records.text import count
from monitor.runner.script import Script
from monitor.watch import actions
from monitor.watch.muting import Muting
from monitor.watch.plan import Plan
from monitor.web.access import RefusalError
from monitor.web.visit import Handler, Visit, see_other

_LONGEST_HOLD = 3650 * 86400


class _Run(Model):
    suite: Name
    bot: OneOrMore[Name] = Field([])
    case: OneOrMore[Name] = Field([])
    tag: OneOrMore[Name] = Field([])
    side_effects: Literal["play", "skip"] | None = None


class _Scoped(Model):
    reason: str = ""
    bot: OneOrMore[Name] = Field([])
    suite: OneOrMore[Name] = Field([])
    case: OneOrMore[Name] = Field([])
    incident: Name | None = None

    @field_validator("bot", "suite", "case", "incident")
    @classmethod
    def _names_something(cls, given: object) -> object:
        """A script whose look-up found nothing must not silence or pause everything."""
        if not given:
            raise ValueError("this is empty; to cover all, leave it out")
        return given

    @property
    def scope(self) -> Scope:
        return Scope(tuple(self.bot), tuple(self.suite), tuple(self.case), self.incident)


class _Hold(_Scoped):
    seconds: Duration = Field(alias="for", le=_LONGEST_HOLD)


class _Resume(Model):
    id: OneOrMore[Name]
    reason: str = ""


class _Mark(Model):
    note: str
    bot: OneOrMore[Name] = Field([])


async def run_now(visit: Visit) -> web.Response:
    order, watch = await visit.order(_Run), visit.watch
    chosen, scripts = await visit.read(_playable, watch.plan, order, watch.clock())
    risky = [script.key.case for script in scripts if script.side_effects]
    if risky and order.side_effects is None:
        if visit.is_api:
            error = "some cases have side effects; set `side_effects` to `play` or `skip`"
            return await visit.json({"error": error, "cases": risky}, 409)
        others = len(scripts) - len(risky)
        return await visit.page("confirm.html", order=order, risky=risky, others=others)
    if order.side_effects == "skip":
        scripts = [script for script in scripts if not script.side_effects]
    if not scripts:
        raise RefusalError(409, "all of these cases have side effects, so none is left to play")
    run = await visit.site.runs.start(scripts[0].key[:2], scripts)
    visit.log(f"started run {run.id} of {run.bot}/{run.suite}, with {count(len(scripts), 'case')}")
    if not visit.is_api:
        return see_other(visit.link(f"/runs/{run.id}"))
    left_out = sorted({each.key.case for each in chosen} - {each.key.case for each in scripts})
    url = f"{watch.plan.settings.base_url}/runs/{run.id}"
    return await visit.json({"id": run.id, "url": url, "left_out": left_out}, 202)


async def _hold(kind: ControlKind, visit: Visit) -> web.Response:
    order = await visit.order(_Hold)
    if kind is ControlKind.PAUSE and order.incident:
        raise RefusalError(400, "a pause takes `bot`, `suite` or `case`, not `incident`")
    act = visit.act(order.reason)
    control = await visit.watch.store.write(actions.hold, kind, order.scope, order.seconds, act)
    visit.log(f"began {kind} {control.id} of {control.scope}: {control.reason}")
    return await visit.done(control)


async def resume(visit: Visit) -> web.Response:
    order = await visit.order(_Resume)
    if not order.id:
        raise RefusalError(400, "name what to end, with `id`")
    ended = await visit.watch.store.write(
        actions.resume, ControlKind.PAUSE, Scope(), order.id, visit.act(order.reason)
    )
    for control in ended:
        visit.log(f"ended {control.kind} {control.id} of {control.scope}")
    return await visit.done({"ended": ended})


async def accept(visit: Visit) -> web.Response:
    order, watch = await visit.order(_Scoped), visit.watch
    if not (order.suite or order.case or order.incident):
        raise RefusalError(400, "name what to accept, with `case`, `suite` or `incident`")
    keys = await watch.store.write(actions.accept, watch.plan, order.scope, visit.act(order.reason))
    visit.log(f"accepted {count(len(keys), 'case')} of {order.scope}: {order.reason}")
    return await visit.done({"accepted": [key._asdict() for key in keys]})


async def mark(visit: Visit) -> web.Response:
    order, watch = await visit.order(_Mark), visit.watch
    act = visit.act(order.note)
    marks = await watch.store.write(actions.mark, watch.plan.settings, order.bot, act)
    visit.log(f"noted a release: {order.note}")
    return await visit.done({"changes": marks})


BY_PATH: dict[str, Handler] = {
    "runs": run_now,
    "silence": partial(_hold, ControlKind.SILENCE),
    "pause": partial(_hold, ControlKind.PAUSE),
    "resume": resume,
    "accept": accept,
    "mark": mark,
}


def drift_switches(visit: Visit) -> dict[str, tuple[bool, str]]:
    """Whether each of the demo's is on, and what it does."""
    switches = visit.site.switches
    each = fields(switches) if switches else ()
    return {f.name: (getattr(switches, f.name), f.metadata["effect"]) for f in each}


async def drift(visit: Visit) -> web.Response:
    name, position = await visit.field("switch"), await visit.field("to")
    if name not in (known := drift_switches(visit)):
        raise RefusalError(404, unknown("switch", name, known) if known else "this is no demo")
    setattr(visit.site.switches, name, position == "on")
    visit.log(f"turned the demo's `{name}` switch {position}")
    return visit.back()


def _playable(
    db: Connection, plan: Plan, order: _Run, now: float
) -> tuple[list[Script], list[Script]]:
    """The cases that were asked for, and those of them that are not paused."""
    chosen = select(
        plan.project.scripts, bots=order.bot, suites=[order.suite], cases=order.case, tags=order.tag
    )
    if len(suites := sorted({"/".join(script.key[:2]) for script in chosen})) > 1:
        raise RefusalError(400, f"name one `bot` and one `suite`; this fits {', '.join(suites)}")
    muting = Muting(db, plan.settings, now)
    playable = [script for script in chosen if not muting.case_pause(script.key)]
    if not playable:
        raise RefusalError(409, "these cases are paused; resume them first")
    return chosen, playable
