"""`botcanary run`."""

import asyncio
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import common, results
from monitor.daemon.memory import kept_to_the_end
from monitor.project.loader import load_project
from monitor.project.project import Project
from monitor.project.selection import select
from monitor.records.outcomes import Outcome
from monitor.records.plays import Play
from monitor.runner.script import Script


def run(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="SUITE_FILE", help="By default, those in monitor.yaml."),
    ] = None,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
    bot: common.BotFilter = None,
    suite: common.SuiteFilter = None,
    case: common.CaseFilter = None,
    tag: Annotated[
        list[str] | None, typer.Option("--tag", "-t", metavar="NAME", help="Only this tag.")
    ] = None,
    repeat: Annotated[
        int, typer.Option(metavar="N", min=1, max=10_000, help="Plays of each case.")
    ] = 1,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show passes too.")] = False,
    json: common.JsonOption = False,
    junit: Annotated[Path | None, typer.Option(help="Also write JUnit XML to this file.")] = None,
    html: Annotated[Path | None, typer.Option(help="Also write a page to this file.")] = None,
    yes: common.YesOption = False,
) -> None:
    """Play suites once. Keeps no state and sends no alert.

    Exits 0 if all passed, 1 if any failed or ended in an error, 2 on bad configuration, and 3 if
    nothing failed but something was inconclusive.
    """
    for report in filter(None, (junit, html)):
        if report.suffix.lower() in (".yaml", ".yml"):
            common.stop(f"{report}: a report would overwrite it; is the report's name missing?")
        _write(report, b"")  # before any traffic; nor can an old report pass for this run's
    with common.reporting_bad_input(), kept_to_the_end():
        project = load_project(config, files or (), sends_alerts=False)
        scripts = select(
            project.scripts, bots=bot or (), suites=suite or (), cases=case or (), tags=tag or ()
        )
    if repeat > 1:
        common.confirm_side_effects(scripts, yes=yes)

    shows_passes = bool(verbose or json or html)
    try:
        plays, timing = common.run_async(_play(project, scripts * repeat, shows_passes))
    except asyncio.CancelledError:
        common.stop("Stopped.", 128 + signal.SIGTERM)

    if json:
        typer.echo(results.as_json(plays, timing))
    else:
        typer.echo("\n".join(results.for_people(plays, timing, verbose=verbose)))
    if junit:
        _write(junit, results.as_junit(plays))
    if html:
        from monitor.web.report import as_html

        _write(html, as_html(plays).encode())
    raise typer.Exit(results.exit_code(plays))


async def _play(
    project: Project, scripts: list[Script], shows_passes: bool
) -> tuple[list[Play], results.Timing]:
    # A cancelled CI job gets its teardowns sent, as Ctrl-C does.
    task = asyncio.current_task()
    if task and threading.current_thread() is threading.main_thread():
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    started = time.monotonic()
    latencies: list[float] = []

    def note(play: Play) -> None:
        latencies.extend(reply.latency for reply in play.replies())
        if not (shows_passes or results.is_notable(play)):
            play.greeting, play.turns = None, []  # transcripts would fill the memory
        if advance:
            advance(play)

    async with aclosing(project.runner()) as runner:
        with progress(len(scripts)) as advance:
            plays = await runner.play_all(scripts, on_played=note)
    return plays, results.Timing(time.monotonic() - started, latencies)


@contextmanager
def progress(total: int) -> Iterator[Callable[[Play], None] | None]:
    """A bar on a terminal, and what moves it."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "[red]{task.description}"
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task, bad = bar.add_task("", total=total), 0

        def advance(play: Play) -> None:
            nonlocal bad
            bad += play.outcome is not Outcome.PASS
            bar.update(task, advance=1, description=f"{bad} did not pass" if bad else "")

        yield advance


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        common.stop(f"{path}: cannot be written: {error.strerror}")
