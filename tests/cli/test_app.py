import json
import os
import select
import signal
import subprocess
import sys

import pytest

from monitor.cli.app import COMMANDS
from tests.support.processes import run
from tests.support.projects import botcanary
from tests.support.stage import one_case, staged

LIST_MODULES = """
import atexit, sys
atexit.register(lambda: print(*(name for name, module in sys.modules.items() if module)))
from monitor.cli.app import main
main()
"""
UNUSED_BY_RUN = """
llm: {model: m, base_url: "http://127.0.0.1:1"}
alerts: [{type: apprise, url: "json://127.0.0.1:1"}]
"""


def imported_by(*arguments):
    return set(run(sys.executable, "-c", LIST_MODULES, *arguments).splitlines()[-1].split())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_listed_and_has_help(command):
    assert f"  {command} " in botcanary("--help").stdout
    assert f" {command} " in botcanary(command, "--help").stdout


def test_a_misspelt_command_gets_a_hint():
    result = botcanary("valdate")
    assert (result.exit_code, "validate" in result.stderr) == (2, True)


def test_the_version_is_shown():
    assert botcanary("--version").stdout.startswith("botcanary 0.")


def test_help_imports_no_library_but_typer():
    assert imported_by("--help").isdisjoint({"pydantic", "aiohttp", "yaml", "rich"})


@pytest.mark.slow
def test_a_plain_run_imports_nothing_that_it_does_not_use(tmp_path):
    with staged(tmp_path) as stage:
        config = stage.write(one_case("turns: [{user: hi}]"), config=UNUSED_BY_RUN)
        modules = imported_by("run", "-c", config)
    assert "monitor.bots.http" in modules
    heavy = {"sqlalchemy", "openai", "sentry_sdk", "apprise", "rich", "jinja2", "aiohttp.web"}
    assert not modules & (heavy | {"jsonschema", "jsonpath_rfc9535", "apscheduler"})


@pytest.mark.slow
def test_a_long_report_is_whole_after_the_process_was_suspended(tmp_path):
    with staged(tmp_path) as stage:
        config = stage.write(one_case("turns: [{user: hi}]"))
        command = [sys.executable, "-um", "monitor", "run", "-c", config, "--json", "--repeat=500"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            select.select([child.stdout], [], [])  # it now waits for room in the pipe
            child.send_signal(signal.SIGSTOP)
            os.waitpid(child.pid, os.WUNTRACED)
            child.send_signal(signal.SIGCONT)
            assert len(json.load(child.stdout)["plays"]) == 500
