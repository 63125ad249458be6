"""`botcanary schema`."""

import json
from typing import Annotated, Literal

import typer

from monitor.project.schemas import json_schema


def schema(
    file: Annotated[Literal["monitor", "suite"], typer.Argument(help="Which kind of file.")],
) -> None:
    """Print the JSON Schema of monitor.yaml or of a suite, with the installed plug-ins.

    An editor that has it completes keys and marks mistakes.
    """
    typer.echo(json.dumps(json_schema(file), indent=2, ensure_ascii=False))
