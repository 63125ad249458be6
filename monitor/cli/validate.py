"""`botcanary validate`."""

from collections.abc import Iterator

import typer

from monitor.alerts.message import Kind, Message
from monitor.cli import common
from monitor.cli.tables import table
from monitor.config.values import format_duration
from monitor.daemon.memory import kept_to_the_end
from monitor.detection.estimates import estimate, runs_per_day
from monitor.project.loader import load_project
from monitor.records.notifications import Status
from monitor.records.text import count
from monitor.runner.llm_cost import most_llm_calls
from monitor.watch.plan import Plan, PlannedSuite


def validate(config: common.ConfigOption = common.DEFAULT_CONFIG) -> None:
    """Check monitor.yaml and every suite, and show what they will cost. Sends nothing."""
    with common.reporting_bad_input(), kept_to_the_end():
        plan = Plan(load_project(config))
    heads = ["BOT", "SUITE", "CASES", "SCHEDULE", "PLAYS A DAY", "WITH RERUNS", "A BREAK PAGES IN"]
    rows = [heads + ["LLM CALLS A DAY"] * bool(plan.settings.llm)]
    rows += [_cells(plan, planned)[: len(rows[0])] for planned in plan.suites.values()]
    notes = [typer.style(f"note: {note}", fg="yellow") for note in _notes(plan)]
    typer.echo("\n".join([*table(rows), "", *notes, f"{config} is valid: {plan}."]))


def _cells(plan: Plan, planned: PlannedSuite) -> list[str]:
    cost = estimate(planned.watched, plan.installation)
    pages_in = format_duration(cost.seconds_to_page)
    if (while_new := format_duration(cost.seconds_to_page_while_new)) != pages_in:
        pages_in += f" ({while_new} while new)"
    return [
        *planned.key,
        f"{len(planned.scripts):,}",
        planned.suite.file.schedule.source,
        f"{cost.scheduled_plays_per_day:,}",
        f"at most {cost.most_plays_per_day:,}",
        pages_in,
        f"at most {_llm_calls(planned):,.0f}",
    ]


def _llm_calls(planned: PlannedSuite) -> float:
    """In a day's scheduled plays, if no verdict is cached."""
    return sum(map(most_llm_calls, planned.suite.scripts)) * runs_per_day(planned.watched)


def _notes(plan: Plan) -> Iterator[str]:
    settings = plan.settings
    if not settings.alerts:
        yield "there are no `alerts`, so only Prometheus rules on /metrics can page."
    for suite in plan.project.suites if settings.alerts else ():
        severity, labels = suite.file.severity, suite.file.labels
        alert = Message(
            "", "", Status.FIRING, Kind.REGRESSION, suite.bot, severity, "", "", 0, 0, labels
        )
        if not any(receiver.wants(alert) for receiver in settings.alerts):
            yield f"no receiver under `alerts` takes a regression in {suite.name} on {suite.bot}."
    if (
        settings.llm
        and (calls := sum(map(_llm_calls, plan.suites.values()))) > settings.llm.budget.calls
    ):
        yield (
            f"the schedules can take {count(calls, 'LLM call')} a day, and `llm.budget` allows "
            f"{settings.llm.budget.calls:,}; past it, cases that need the LLM are inconclusive."
        )
    for script in plan.project.scripts:
        if not (script.always or any(turn.conditions for turn in script.case.turns)):
            yield f"{script.key.suite}/{script.key.case} has no conditions: any answer passes."
    suites = {name for _, name in plan.suites}
    for window in settings.maintenance:
        for name in sorted({*window.bot} - settings.bots.keys() | {*window.suite} - suites):
            yield f"a `maintenance` window names `{name}`, which is not configured."
