"""Writing a project's files, playing it and calling the command line."""

from contextlib import aclosing
from textwrap import dedent

import pytest
from typer.testing import CliRunner

from monitor.cli.app import app
from monitor.config.problems import ConfigError
from monitor.project.loader import load_project


def http_bot(url, extra="", reply="{text: $.reply}"):
    """A monitor.yaml with one plain bot, `support`. `extra` are more keys for it, in flow style."""
    body = '{session_id: "{{ session_id }}", message: "{{ message }}"}'
    return (
        f"bots:\n  support: {{type: http, url: '{url}', body: {body}, reply: {reply}, {extra}}}\n"
    )


def write_project(folder, config, **suites):
    """Writes monitor.yaml and suites/NAME.yaml. Returns the path of the first."""
    (folder / "suites").mkdir(parents=True, exist_ok=True)
    for name, text in suites.items():
        (folder / "suites" / f"{name}.yaml").write_text(dedent(text).lstrip("\n"), "utf-8")
    (folder / "monitor.yaml").write_text(dedent(config).lstrip("\n"), "utf-8")
    return folder / "monitor.yaml"


def problems_of(path):
    """What is wrong with a project, as `file:line: message` with paths from its folder."""
    with pytest.raises(ConfigError) as raised:
        load_project(path)
    return [str(problem).replace(f"{path.parent}/", "") for problem in raised.value.problems]


async def play_project(path):
    project = load_project(path)
    async with aclosing(project.runner()) as runner:
        return await runner.play_all(project.scripts)


def botcanary(*arguments, input=None):
    """Runs a command in this process. Not from an async test: commands start their own loop."""
    return CliRunner().invoke(app, list(map(str, arguments)), input=input, catch_exceptions=False)
