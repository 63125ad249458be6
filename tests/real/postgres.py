"""PostgreSQL."""

import os
import shutil
import signal
import tempfile
import uuid
from contextlib import contextmanager

import pytest

from tests.real.programs import Server, find_program
from tests.support.processes import run

# PostgreSQL refuses to run as root.
_ACCOUNT = "postgres" if os.geteuid() == 0 else None


class Postgres(Server):
    def __init__(self, folder):
        super().__init__()
        self.url = f"postgresql://postgres@{self.address}"
        self._folder = folder
        self._options = {"user": _ACCOUNT, "cwd": folder}
        if _ACCOUNT:
            shutil.chown(folder, _ACCOUNT)
        settings = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale"]
        run(self._program("initdb"), *settings, "--no-sync", folder, **self._options)

    def start(self):
        """Starts it, or restarts it with the same port and data, dropping every connection."""
        self.launch(
            self._program("postgres"),
            *("-D", self._folder, "-h", "127.0.0.1", "-p", self.port),
            "--unix_socket_directories=",
            "--fsync=off",
            ready=self._accepts_connections,
            stop_signal=signal.SIGINT,  # SIGTERM would wait for the clients to leave
            **self._options,
        )

    def new_database(self):
        """The postgresql:// URL of a new, empty database."""
        name = f"test_{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"

    def execute(self, statement):
        import psycopg

        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(statement)

    def _accepts_connections(self):
        import psycopg

        try:
            self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True

    @staticmethod
    def _program(name):
        # The link to it may lie in a home folder that the server's account cannot enter.
        return os.path.realpath(find_program(name))


@contextmanager
def running_postgres():
    # Not under pytest's tmp_path, which only its owner can enter.
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder, Postgres(folder) as server:
        server.start()
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    """The server that all tests of a worker share. Never stop it."""
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    """The postgresql:// URL of an empty database on the shared server."""
    url = postgres_server.new_database()
    yield url
    postgres_server.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


@pytest.fixture
def private_postgres():
    """A running server for this test alone: `new_database()`, `stop()` and `start()`."""
    with running_postgres() as server:
        yield server
