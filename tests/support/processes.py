"""Child processes for tests, and waiting for things without sleeping and hoping."""

import asyncio
import inspect
import os
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import httpx

# Generous, because a test that passes never waits this long.
PATIENCE = 60
_POLL = 0.05
_LOG_TAIL = 6000


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(check, what="a condition", timeout=PATIENCE):
    """Calls `check` until it gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        assert time.monotonic() < deadline, f"waited {timeout}s for {what}"
        time.sleep(_POLL)
    return result


async def eventually(check, what="a condition", timeout=PATIENCE):
    """`wait_until` that lets the event loop run. `check` may be async."""
    deadline = time.monotonic() + timeout
    while True:
        result = check()
        if inspect.isawaitable(result):
            result = await result
        if result:
            return result
        assert time.monotonic() < deadline, f"waited {timeout}s for {what}"
        await asyncio.sleep(_POLL)


def answers(url):
    """Whether a GET of this plain HTTP address succeeds right now."""
    try:
        # Loading the certificate store at every poll would slow the server's start.
        return httpx.get(url, trust_env=False, verify=False).is_success
    except httpx.TransportError:
        return False


class Process:
    """A child process, started at once. Leaving its `with` block stops it.

    Stopping prints the end of its output, which pytest shows if the test failed. `env` is added
    to our own environment; other options go to `subprocess.Popen`.
    """

    def __init__(self, *command, env=None, stop_signal=signal.SIGTERM, **options):
        self.name = Path(command[0]).name
        self._stop_signal = stop_signal
        handle, log = tempfile.mkstemp(prefix=f"{self.name}-", suffix=".log")
        self._log = Path(log)
        with os.fdopen(handle, "wb") as output:
            self.popen = subprocess.Popen(
                [str(part) for part in command],
                env=os.environ | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                **options,
            )

    @property
    def output(self):
        """Its stdout and stderr so far."""
        return self._log.read_text("utf-8", errors="replace")

    def wait_until(self, check, what="it to be ready", timeout=PATIENCE):
        """Like the function, but fails at once if the process ends."""

        def check_while_running():
            status = self.popen.poll()
            result = check()
            assert result or status is None, f"{self.name} ended with status {status}"
            return result

        return wait_until(check_while_running, f"{what} ({self.name})", timeout)

    def stop(self, timeout=15):
        """Asks it to end, kills it if it does not, and returns its exit status."""
        self.popen.send_signal(self._stop_signal)
        self.popen.send_signal(signal.SIGCONT)  # a test may have frozen it
        try:
            return self.popen.wait(timeout)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            return self.popen.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        status = self.stop()
        print(f"--- {self.name} ended with status {status} ---\n{self.output[-_LOG_TAIL:]}")
        self._log.unlink()


def run(*command, **options):
    """Runs a command to its end and returns its stdout; a failure shows all that it printed."""
    done = subprocess.run(
        [str(part) for part in command], capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == 0, f"{done.args} gave {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout
