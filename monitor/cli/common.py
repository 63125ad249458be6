"""What the commands share: options, loading, the event loop and ways to stop."""

import sys
from collections.abc import Coroutine, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NoReturn, TypeVar

import typer
import uvloop

from monitor.config.problems import ConfigError
from monitor.config.secrets import scrub
from monitor.project.selection import NothingSelectedError
from monitor.records.text import count, printable
from monitor.runner.script import Script

T = TypeVar("T")

EXIT_FAILED, EXIT_BAD_INPUT, EXIT_INCONCLUSIVE = 1, 2, 3

DEFAULT_CONFIG = Path("monitor.yaml")

ConfigOption = Annotated[
    Path, typer.Option("--config", "-c", envvar="BOTCANARY_CONFIG", help="The configuration file.")
]
BotFilter = Annotated[
    list[str] | None, typer.Option("--bot", metavar="NAME", help="Only this bot.")
]
SuiteFilter = Annotated[
    list[str] | None, typer.Option("--suite", "-s", metavar="NAME", help="Only this suite.")
]
CaseFilter = Annotated[
    list[str] | None, typer.Option("--case", metavar="NAME", help="Only this case; * is any text.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesOption = Annotated[
    bool, typer.Option("--yes", "-y", help="Play cases with side effects without asking.")
]


def stop(message: str, code: int = EXIT_BAD_INPUT) -> NoReturn:
    typer.echo(printable(scrub(message)), err=True)
    raise typer.Exit(code)


@contextmanager
def reporting_bad_input() -> Iterator[None]:
    """Faulty files and filters end the command with their problems and exit code 2."""
    try:
        yield
    except ConfigError as error:
        stop(f"{error}\n{count(len(error.problems), 'problem')}")
    except NothingSelectedError as error:
        stop(str(error))


def run_async(work: Coroutine[Any, Any, T]) -> T:
    return uvloop.run(work)


def confirm_side_effects(scripts: Sequence[Script], *, yes: bool) -> None:
    """Ask before an extra play of cases that change something."""
    names = sorted({f"{s.key.suite}/{s.key.case}" for s in scripts if s.side_effects})
    if not names or yes:
        return
    warning = f"These cases have side effects: {', '.join(names)}."
    if not sys.stdin.isatty():
        stop(f"{warning} Add --yes to play them.")
    if not typer.confirm(f"{warning} Play them?", err=True):
        stop("Nothing was sent.")
