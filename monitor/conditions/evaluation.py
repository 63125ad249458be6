"""Holds a turn's conditions against its reply."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from monitor.conditions.base import Consulted, Finding, Scene
from monitor.conditions.registry import Check
from monitor.config.patterns import FIRST_TRY_SECONDS, MAX_SIZE_ON_LOOP, budgeted, patiently
from monitor.config.templates import Variables
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Verdict

log = logging.getLogger(__name__)


async def evaluate(checks: Sequence[Check], scene: Scene, shown: Variables) -> list[Verdict]:
    """A verdict for each check. `shown` are the variables that may appear in `expected`."""
    if scene.reply.unreadable or scene.earlier:
        _require_fields(checks, scene)
    consulted = [leaf for check in checks for leaf in check.consulted]
    if consulted:
        scene.checks = checks
        await _consult(consulted, scene)
    findings = await _find_all(checks, scene)
    return [
        Verdict(check.key, held, check.expected(shown), observed, reason, check.is_judged)
        for check, (held, observed, reason) in zip(checks, findings, strict=True)
    ]


async def find(check: Check, scene: Scene) -> Finding:
    """Without consulting anybody: such conditions are undecided unless `evaluate` has asked."""
    try:
        return await patiently(partial(check.condition.check, scene), scene.reply.size)
    except Exception as error:
        return _undecided(error)


async def _find_all(checks: Sequence[Check], scene: Scene) -> list[Finding]:
    if scene.reply.size <= MAX_SIZE_ON_LOOP:
        with suppress(Exception):  # if one is slow or raises, each gets a try of its own
            return budgeted(lambda: [c.condition.check(scene) for c in checks], FIRST_TRY_SECONDS)
    return [await find(check, scene) for check in checks]


def _require_fields(checks: Sequence[Check], scene: Scene) -> None:
    """A renamed field must not make `not: {tool: refund}` pass."""
    for check in checks:
        for leaf in check.leaves:
            for reply in (*scene.earlier, scene.reply):
                if leaf.needs in reply.unreadable:
                    raise PlayError(Reason.REPLY_SHAPE, reply.unreadable[leaf.needs])


async def _consult(conditions: list[Consulted], scene: Scene) -> None:
    groups: dict[object, list[Consulted]] = {}
    for condition in conditions:
        groups.setdefault(getattr(condition.consult, "__func__", None), []).append(condition)

    async def ask(group: list[Consulted]) -> None:
        try:
            findings = await group[0].consult(group, scene)
        except Exception as error:
            findings = [_undecided(error)] * len(group)
        scene.findings.update(zip(map(id, group), findings, strict=True))

    async with asyncio.TaskGroup() as tasks:
        for group in groups.values():
            tasks.create_task(ask(group))


def _undecided(error: Exception) -> Finding:
    """Also for a plug-in's fault, which must not hide a definite failure beside it."""
    if isinstance(error, PlayError):
        return Finding.undecided(error)
    log.error("a condition raised an exception", exc_info=error)
    return Finding(None, f"raised {type(error).__name__}: {error}", Reason.INTERNAL)
