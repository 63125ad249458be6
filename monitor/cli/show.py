"""`botcanary show` and `botcanary replay`."""

import time
from contextlib import aclosing
from typing import Annotated

import typer
from sqlalchemy import Connection

from monitor.alerts.text import from_onset
from monitor.cli import common, results
from monitor.cli.status import incident_lines
from monitor.cli.stored import opened_store, stored_settings, when
from monitor.cli.transcript import headline, transcript
from monitor.project.loader import load_project
from monitor.project.project import Project
from monitor.records.incidents import Incident
from monitor.records.plays import Play
from monitor.records.text import as_json_text, one_line
from monitor.runner.script import Script
from monitor.store import incidents, runs, suites
from monitor.store.store import Store
from monitor.watch.holding import Holder, StoredLocks
from monitor.watch.onset import changes_near

Wanted = Annotated[
    str,
    typer.Argument(
        metavar="ID", help="A play's or an incident's id, or SUITE/CASE for its latest play."
    ),
]


def show(
    wanted: Wanted,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
    json: common.JsonOption = False,
) -> None:
    """Show a stored conversation, or an incident with its first bad conversation."""
    with opened_store(stored_settings(config)) as store, store.reading() as db:
        incident, play = find(db, wanted)
        changes = changes_near(db, incident) if incident else []
    if json:
        typer.echo(as_json_text(incident or (play and play.as_json())))
        return
    if incident:
        changed = (
            f"  changed {from_onset(change.at, incident.since)}: {one_line(change.summary)}"
            for change in changes
        )
        typer.echo("\n".join([*incident_lines(incident, time.time()), *changed, ""]))
    if play:
        typer.echo(f"{headline(play)}, {when(play.started_at, time.time())}, play {play.id}")
        typer.echo("\n".join(transcript(play, everything=True)))


def replay(
    wanted: Wanted,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
    json: common.JsonOption = False,
    yes: common.YesOption = False,
) -> None:
    """Send a stored conversation's messages again, and hold today's conditions against the replies.

    It stores nothing, and exits like `run`.
    """
    with common.reporting_bad_input():
        project = load_project(config, sends_alerts=False)
    with opened_store(project.settings) as store, store.reading() as db:
        _, earlier = find(db, wanted)
    if earlier is None:
        common.stop("that incident's conversations are no longer stored")
    script = project.script(earlier.key)
    if script is None:
        common.stop(f"{earlier.suite}/{earlier.case} on {earlier.bot} is no longer configured")
    common.confirm_side_effects([script], yes=yes)
    with opened_store(project.settings) as store:
        play = common.run_async(_play_again(project, store, script, earlier))
    if json:
        typer.echo(as_json_text(play.as_json()))
    else:
        typer.echo(
            f"{headline(play)}; {when(earlier.started_at, time.time())} it was {earlier.outcome}"
        )
        typer.echo("\n".join(transcript(play, everything=True)))
    raise typer.Exit(results.exit_code([play]))


def find(db: Connection, wanted: str) -> tuple[Incident | None, Play | None]:
    """At least one of the two, or the command ends."""
    wanted = one_line(wanted, 1000)
    if incident := incidents.get(db, wanted):
        first_bad = runs.plays_by_id(db, (case.first_bad_play for case in incident.cases[:10]))
        return incident, min(first_bad.values(), key=lambda play: play.started_at, default=None)
    if play := runs.play(db, wanted.removeprefix("botcanary-")):  # also from its session id
        return None, play
    latest = (
        case.play
        for (bot, suite), (_, summary) in suites.watched(db).items()
        for name, case in summary.cases.items()
        if wanted in (f"{suite}/{name}", f"{bot}/{suite}/{name}")
    )
    found = runs.plays_by_id(db, latest)
    if not found:
        common.stop(f"no play, incident or case `{wanted}` is stored, or not any more")
    return None, max(found.values(), key=lambda play: play.started_at)


async def _play_again(project: Project, store: Store, script: Script, earlier: Play) -> Play:
    holder = Holder(store, time.time, guest=True)
    async with aclosing(project.runner(StoredLocks(holder))) as runner:
        with holder.renewing():
            return await runner.play(script, replaying=earlier)
