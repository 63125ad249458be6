"""Holds a turn's conditions against its reply."""

import asyncio
from collections.abc import Sequence

from monitor.conditions.base import Consulted, Finding, Scene
from monitor.conditions.registry import Check
from monitor.config.patterns import patiently
from monitor.config.templates import Variables
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Verdict


async def evaluate(checks: Sequence[Check], scene: Scene, shown: Variables) -> list[Verdict]:
    """A verdict for each check. `shown` are the variables that may appear in `expected`."""
    if scene.reply.unreadable or scene.earlier:
        _require_fields(checks, scene)
    consulted = [leaf for check in checks for leaf in check.consulted]
    if consulted:
        await _consult(consulted, scene)
    verdicts = []
    for check in checks:
        finding = await find(check, scene)
        judged = any(leaf.llm_role for leaf in check.consulted)
        verdicts.append(
            Verdict(
                check.key,
                finding.held,
                check.expected(shown),
                finding.observed,
                finding.reason,
                judged,
            )
        )
    return verdicts


async def find(check: Check, scene: Scene) -> Finding:
    """Without consulting anybody: such conditions are undecided unless `evaluate` has asked."""
    try:
        return await patiently(lambda: check.condition.check(scene))
    except PlayError as error:
        return _undecided(error)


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
        except PlayError as error:
            findings = [_undecided(error)] * len(group)
        scene.findings.update(zip(map(id, group), findings, strict=True))

    async with asyncio.TaskGroup() as tasks:
        for group in groups.values():
            tasks.create_task(ask(group))


def _undecided(error: PlayError) -> Finding:
    return Finding(None, f"{error.detail}: {error.quote}".removesuffix(": "), error.reason)
