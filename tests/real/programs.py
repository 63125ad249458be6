"""Finds the outside programs that .ci/install brings, and runs them as servers."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.processes import Process, answers, free_port

TOOLS = Path(os.environ.get("BOTCANARY_TOOLS") or Path.home() / ".cache/botcanary-tools")


def skip_without(name):
    pytest.skip(f"{name} is not installed; .ci/install installs it")


def find_program(name):
    """The program's path. Skips the test if there is none."""
    return shutil.which(name, path=TOOLS / "bin") or shutil.which(name) or skip_without(name)


class Server:
    """A program on a loopback port of its own, which it keeps when it is started again."""

    def __init__(self):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.address}"
        self._running = ExitStack()

    def launch(self, name, *arguments, ready, **options):
        """`ready` is a function, or a path that answers once the server is up."""
        self.stop()
        process = self._running.enter_context(Process(find_program(name), *arguments, **options))
        process.wait_until(ready if callable(ready) else lambda: answers(self.url + ready))

    def stop(self):
        self._running.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


@pytest.fixture(scope="session")
def program():
    """`program("promtool")` gives that program's path, or skips the test."""
    return find_program
