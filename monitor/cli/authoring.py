"""What `chat` and `import` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from monitor.authoring.draft import AuthoringError
from monitor.authoring.personal_data import personal_data
from monitor.authoring.suite_file import Added
from monitor.cli import common
from monitor.project.loader import suite_files
from monitor.project.project import Project
from monitor.records.text import printable

OutputOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="SUITE_FILE", help="Add to this file, or create it."),
]
BotOption = Annotated[str | None, typer.Option("--bot", help="The bot, if there are several.")]
NameOption = Annotated[str | None, typer.Option("--name", help="The new case's name.")]
VarOption = Annotated[
    list[str] | None,
    typer.Option("--var", metavar="NAME=VALUE", help="For the bot's templates; saved in the case."),
]
SideEffectsOption = Annotated[
    bool, typer.Option("--side-effects", help="Mark the case as one that changes something.")
]


@contextmanager
def stopping_on_bad_input() -> Iterator[None]:
    with common.reporting_bad_input():
        try:
            yield
        except AuthoringError as error:
            common.stop(str(error))


def read_variables(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise AuthoringError(f"write --var {pair}=VALUE")
    return dict(pair.split("=", 1) for pair in pairs or ())


def tell(message: str, colour: str | None = None) -> None:
    """On standard error, so that standard output is the conversation or the YAML alone."""
    typer.secho(printable(message), fg=colour, err=True)


def point_out(added: Added, path: Path | None, project: Project | None) -> None:
    """What to see to before the new cases are committed. Without `path`, they were printed."""
    found = list(personal_data(added.text))
    if found:
        tell("\nThis looks like personal data. Replace it before it goes into git:", "yellow")
        place = f"{path}:" if path else "line "
        tell("\n".join(f"  {place}{added.line + f.line}: {f.kind} {f.text}" for f in found))
    if path and project:
        watched = {f.resolve() for entry in project.settings.suites for f in suite_files(entry)}
        if path.resolve() not in watched:
            tell(f"\nTo have {path} played on schedule, add it to `suites` in {project.path}.")
