"""`botcanary validate`."""

import typer

from monitor.cli import common
from monitor.project.loader import load_project


def validate(config: common.ConfigOption = common.DEFAULT_CONFIG) -> None:
    """Check monitor.yaml and every suite, and show what they will cost. Sends nothing."""
    with common.reporting_bad_input():
        project = load_project(config)
    typer.echo(f"{len(project.scripts)} cases are valid")
