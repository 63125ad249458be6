"""`botcanary silence`, `pause`, `resume`, `accept` and `mark`."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import common
from monitor.cli.stored import act, opened_store, stored_settings, when
from monitor.config.values import parse_duration
from monitor.project.loader import load_project, load_settings
from monitor.records.controls import ControlKind, Scope
from monitor.watch import actions
from monitor.watch.overview import served_at
from monitor.watch.plan import Plan

Reason = Annotated[
    str, typer.Option("--reason", "-r", metavar="TEXT", help="Why; it is recorded and shown.")
]
For = Annotated[str, typer.Option("--for", metavar="DURATION", help="How long, such as 2h.")]
Cases = Annotated[list[str] | None, typer.Option("--case", metavar="NAME", help="Only this case.")]
IncidentId = Annotated[
    str | None, typer.Option("--incident", metavar="ID", help="Only this incident.")
]


def silence(
    duration: For,
    reason: Reason,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
    bot: common.BotFilter = None,
    suite: common.SuiteFilter = None,
    case: Cases = None,
    incident: IncidentId = None,
) -> None:
    """Mute alerts for a while. The tests go on, and what is still open afterwards pages."""
    _hold(config, ControlKind.SILENCE, _scope(bot, suite, case, incident), duration, reason)


def pause(
    duration: For,
    reason: Reason,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
    bot: common.BotFilter = None,
    suite: common.SuiteFilter = None,
    case: Cases = None,
) -> None:
    """Stop the test traffic for a while. A run that is under way still ends."""
    _hold(config, ControlKind.PAUSE, _scope(bot, suite, case), duration, reason)


def resume(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="ID", help="As `status` lists them.")
    ] = None,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
    bot: common.BotFilter = None,
    suite: common.SuiteFilter = None,
    case: Cases = None,
    silences: Annotated[bool, typer.Option("--silences", help="End silences, not pauses.")] = False,
    reason: Reason = "",
) -> None:
    """End pauses early: all of them, or those that the options or the ids name."""
    kind = ControlKind.SILENCE if silences else ControlKind.PAUSE
    with opened_store(stored_settings(config, urgent=True)) as store, store.writing() as db:
        ended = actions.resume(db, kind, _scope(bot, suite, case), ids or (), act(reason))
    for control in ended:
        typer.echo(f"ended the {control.kind} of {control.scope}")


def accept(
    reason: Reason,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
    bot: common.BotFilter = None,
    suite: common.SuiteFilter = None,
    case: Cases = None,
    incident: IncidentId = None,
) -> None:
    """Take the present pass rate of cases in an incident as normal, which closes it for them."""
    if not (suite or case or incident):
        common.stop("name what to accept, with --case, --suite or --incident")
    with common.reporting_bad_input():
        plan = Plan(load_project(config))
    with opened_store(plan.settings) as store, store.writing() as db:
        accepted = actions.accept(db, plan, _scope(bot, suite, case, incident), act(reason))
    for key in accepted:
        typer.echo(f"accepted {key.suite}/{key.case} on {key.bot}")


def mark(
    note: Annotated[
        str, typer.Argument(metavar="NOTE", help='What happened, such as "release 2.14".')
    ],
    config: common.ConfigOption = common.DEFAULT_CONFIG,
    bot: common.BotFilter = None,
) -> None:
    """Note a release. It shows as a change event, and in alerts whose onset is near it."""
    with common.reporting_bad_input():
        settings = load_settings(config)
    with opened_store(settings, create=True) as store, store.writing() as db:
        marks = actions.mark(db, settings, bot or (), act(note))
    for each in marks:
        typer.echo(f"{each.bot}: {each.summary}")


def _scope(
    bots: list[str] | None,
    suites: list[str] | None,
    cases: list[str] | None,
    incident: str | None = None,
) -> Scope:
    return Scope(tuple(bots or ()), tuple(suites or ()), tuple(cases or ()), incident)


def _hold(config: Path, kind: ControlKind, scope: Scope, duration: str, reason: str) -> None:
    try:
        seconds = parse_duration(duration)
    except ValueError as error:
        common.stop(f"--for: {error}")
    settings = stored_settings(config, urgent=True)
    with opened_store(settings, create=True) as store, store.writing() as db:
        control = actions.hold(db, kind, scope, seconds, act(reason))
        if served_at(db) is None:  # as with a copy of monitor.yaml on another machine
            place = store.path or "this database"
            typer.echo(f"`serve` has never used {place}: is this the right store?", err=True)
    typer.echo(f"{kind} of {scope} until {when(control.until, control.at)}")
    typer.echo(f"to end it early: botcanary resume {control.id}")
