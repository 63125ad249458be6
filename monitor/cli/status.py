"""`botcanary status`."""

import time
from collections.abc import Iterator

import typer
from typer import style

from monitor.alerts.text import percent
from monitor.cli import common
from monitor.cli.stored import opened_store, stored_settings, when
from monitor.cli.tables import table
from monitor.config.values import format_duration, relative
from monitor.records.incidents import ChangeEvent, Incident, IncidentCase
from monitor.records.outcomes import Outcome
from monitor.records.text import as_json_text, count, one_line
from monitor.store import incidents
from monitor.watch.muting import Hold
from monitor.watch.overview import Health, Overview, SuiteStanding, overview

_MAX_LISTED = 10
_RECENT_SECONDS = 86400
_SILENT_SECONDS = 60
_COLOURS = {Health.OK: "green", Health.INCIDENT: "red", Health.OVERDUE: "red"}


def status(
    config: common.ConfigOption = common.DEFAULT_CONFIG, json: common.JsonOption = False
) -> None:
    """Show open incidents, each suite's latest run, flaky cases, silences and recent changes."""
    settings = stored_settings(config)
    with opened_store(settings) as store, store.reading() as db:
        now = time.time()  # connecting takes a while, and a run may end meanwhile
        state = overview(db, settings, now)
        changes = incidents.changes_between(db, now - _RECENT_SECONDS, now, limit=_MAX_LISTED)
    if json:
        typer.echo(as_json_text({**state.as_json(), "changes": changes}))
        return
    sections = [part(state) for part in (_incidents, _suites, _not_passing, _notes)]
    sections.append(_changes(changes, now))
    typer.echo("\n\n".join(filter(None, map("\n".join, sections))))


def incident_lines(incident: Incident, now: float, muted: Hold | None = None) -> Iterator[str]:
    colour = "green" if incident.resolved_at else "red"
    kind = style(incident.kind.upper(), fg=colour, bold=True)
    yield f"{kind} {incident.id} on {incident.bot}, since {when(incident.since, now)}"
    if incident.resolved_at:
        yield f"  {incident.resolution} {when(incident.resolved_at, now)}"
    if incident.cause:
        yield f"  {one_line(incident.cause)}"
    if muted:
        yield f"  silenced until {when(muted.until, now)}: {one_line(muted.reason)}"
    cases = incident.open_cases or incident.cases
    yield from table([_case_cells(case) for case in cases[:_MAX_LISTED]])
    if len(cases) > _MAX_LISTED:
        yield f"  and {count(len(cases) - _MAX_LISTED, 'more case')}"


def _case_cells(case: IncidentCase) -> list[str]:
    rates = {"usually": case.usual_rate, "now": case.present_rate}
    shown = ", ".join(f"{name} {percent(rate)}" for name, rate in rates.items() if rate is not None)
    hint = f"botcanary show {case.first_bad_play}" if case.first_bad_play else ""
    return [f"  {case.suite}/{case.case}", shown, hint]


def _incidents(state: Overview) -> Iterator[str]:
    if overdue := [suite for suite in state.suites if suite.is_overdue]:
        warning = (
            f"{count(len(overdue), 'suite')} overdue, so this may be stale. Is `serve` running?"
        )
        yield style(warning, fg="red", bold=True)
    if state.served_at and state.at - state.served_at > _SILENT_SECONDS:
        yield style(f"`serve` was last active at {when(state.served_at, state.at)}.", fg="yellow")
    if not state.suites:
        yield "No suite is watched yet: `botcanary serve` has not run on this store."
    elif not state.incidents:
        yield "No open incident."
    for incident in state.incidents:
        yield from incident_lines(incident, state.at, state.muting.incident_silence(incident))


def _suites(state: Overview) -> Iterator[str]:
    heads = ["BOT", "SUITE", "STATE", "PASSED", "USUALLY", "LAST RUN", "DUE"]
    if state.suites:
        yield from table([heads, *(_suite_cells(suite, state.at) for suite in state.suites)])


def _suite_cells(suite: SuiteStanding, now: float) -> list[str]:
    summary = suite.summary
    latest = summary.latest
    undecided = latest[Outcome.INCONCLUSIVE]
    passed = f"{latest[Outcome.PASS]}/{latest.total() - undecided}" if latest else "-"
    left_out = len(summary.cases) - latest.total() if latest else 0
    rest = {"inconclusive": undecided, "not played": left_out}
    return [
        suite.bot,
        suite.name,
        style(suite.health, fg=_COLOURS.get(suite.health, "yellow")),
        passed + "".join(f", {number} {what}" for what, number in rest.items() if number),
        "-" if summary.baseline is None else percent(summary.baseline),
        relative(summary.last_run_at, now) if summary.last_run_at else "never",
        relative(suite.due_at, now),
    ]


def _not_passing(state: Overview) -> Iterator[str]:
    """The cases behind `failing` and `inconclusive`."""
    listed = {(i.bot, case.suite, case.case) for i in state.incidents for case in i.open_cases}
    rows = [
        [
            f"{case.reason.outcome}: {suite.name}/{name} on {suite.bot}",
            case.reason,
            f"botcanary show {case.play}",
        ]
        for suite in state.suites
        for name, case in suite.summary.cases.items()
        if case.reason and case.reason.outcome is not Outcome.PASS
        if (suite.bot, suite.name, name) not in listed
    ]
    if rows:
        yield from table(rows[:_MAX_LISTED])
    if len(rows) > _MAX_LISTED:
        yield f"and {count(len(rows) - _MAX_LISTED, 'more case')}"


def _notes(state: Overview) -> Iterator[str]:
    for suite in state.suites:
        for name, case in suite.summary.cases.items():
            if case.flaky and case.baseline is not None:
                usual = percent(case.baseline)
                yield f"flaky: {suite.name}/{name} on {suite.bot} usually passes {usual}"
        if lifetime := suite.summary.cache_lifetime:
            span = format_duration(lifetime)
            yield f"cached: {suite.bot} repeats its answers to {suite.name} for {span}"
    for control in state.muting.controls:
        until = when(control.until, state.at)
        why = f"by {control.author}: {control.reason}"
        yield f"{control.kind} {control.id} of {control.scope} until {until}, {why}"
    for window in dict.fromkeys(state.muting.window(s.bot, s.name) for s in state.suites):
        if window:
            yield f"maintenance until {when(window.until, state.at)}: {one_line(window.reason)}"
    for receiver, backlog in state.backlog.items():
        waiting = f"{count(backlog.size, 'notification')} for {receiver}"
        yield style(f"undelivered: {waiting}, since {when(backlog.oldest_at, state.at)}", fg="red")


def _changes(changes: list[ChangeEvent], now: float) -> Iterator[str]:
    for change in changes:
        what = one_line(change.summary_with_case)
        yield f"changed {when(change.at, now)} on {change.bot}: {what}"
