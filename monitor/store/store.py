"""The database and its transactions. The other modules here are queries that take a connection."""

import asyncio
import errno
import fcntl
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, make_url
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from monitor.config.secrets import scrub
from monitor.records.text import one_line
from monitor.store.errors import StoreError, StoreRefusedError
from monitor.store.schema import is_current, migrate

P = ParamSpec("P")
T = TypeVar("T")

_READERS = 3
# A full disk lets small writes through, so one success does not yet mean that all is well.
_DOUBT_SECONDS = 10
_POSTGRES_TIMEOUTS = {
    "connect_timeout": 5,
    "tcp_user_timeout": 15_000,
    # The first frees the rows of a replica that froze within a transaction.
    "options": "-c idle_in_transaction_session_timeout=10s -c statement_timeout=30s",
}


class Store:
    """Connects and migrates on first use, and again after a failure."""

    def __init__(self, storage: str) -> None:
        self.path = None if storage.startswith("postgresql://") else Path(storage)
        self._engine = _sqlite(self.path) if self.path else _postgres(storage)
        self._migrated = False
        self._migrating = threading.Lock()
        self._writer = ThreadPoolExecutor(1, "store-writer")
        self._readers = ThreadPoolExecutor(_READERS, "store-reader")
        self._daemon_lock: IO[str] | None = None
        self._inode: int | None = None
        self._write_failure: tuple[float, str] | None = None

    @property
    def trouble(self) -> str | None:
        """Why writes fail, if they do."""
        return self._write_failure[1] if self._write_failure else None

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a query off the event loop. Raises StoreError."""

        def work() -> T:
            with self.reading() as db:
                return query(db, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._readers, work)

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Make a change in one transaction, off the event loop. Raises StoreError."""

        def work() -> T:
            with self.writing() as db:
                return change(db, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._writer, work)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._translating_errors():
            self._prepare()
            with self._engine.connect() as db:
                yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        try:
            with self._translating_errors():
                self._prepare()
                with self._transaction() as db:
                    yield db
        except StoreError as error:
            self._write_failure = time.monotonic(), str(error)
            raise
        if self._write_failure and time.monotonic() - self._write_failure[0] > _DOUBT_SECONDS:
            self._write_failure = None

    def lock_for_daemon(self) -> None:
        """Two daemons on one SQLite file are refused. The lock ends with the process."""
        if self.path is None:
            return
        try:
            self._create_file()
            if not (self.path.is_file() and os.access(self.path, os.W_OK)):
                raise PermissionError(errno.EACCES, "it is read-only, or no file", str(self.path))
            self._daemon_lock = Path(f"{self.path.resolve()}.lock").open("w")  # noqa: SIM115
            fcntl.flock(self._daemon_lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StoreRefusedError(
                f"another botcanary daemon is using {self.path}; stop it, or give several "
                "replicas one postgresql:// `storage`"
            ) from None
        except OSError as error:
            raise StoreRefusedError(
                f"the store {self.path} cannot be written: {error.strerror} ({error.filename}); "
                "`storage` names a file in a folder that this user can write"
            ) from None

    def close(self) -> None:
        self._readers.shutdown(cancel_futures=True)
        self._writer.shutdown()
        self._engine.dispose()
        if self._daemon_lock:
            self._daemon_lock.close()

    def _create_file(self) -> None:
        if self.path and not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(mode=0o600)  # it holds transcripts

    def _prepare(self) -> None:
        # SQLite would go on writing to a deleted file, which no command can see.
        if self.path and self._inode and self._inode != self.path.stat().st_ino:
            raise OSError("the file was replaced while it was in use; restart botcanary")
        if self._migrated:
            return
        with self._migrating:
            self._create_file()
            self._inode = self.path.stat().st_ino if self.path else None
            with self._engine.connect() as db:
                self._migrated = is_current(db)
            if not self._migrated:
                with self._transaction() as db:
                    migrate(db)
                self._migrated = True

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._engine.begin() as db:
            if self.path:
                # Taking the write lock later, after a read, would fail instead of waiting.
                db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, OSError) as error:
            self._migrated = False  # the server may come back empty
            cause = error.orig if isinstance(error, DBAPIError) else error
            message = f"the store {self.path or 'in PostgreSQL'}: {one_line(scrub(str(cause)))}"
            is_hopeless = getattr(cause, "sqlite_errorname", "") == "SQLITE_NOTADB"
            raise (StoreRefusedError if is_hopeless else StoreError)(message) from None


def upsert(db: Connection, table: Table) -> sqlite.Insert:
    """An INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    if db.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)  # type: ignore[return-value]  # the same methods


def put(db: Connection, table: Table, row: dict[str, Any], **if_new: Any) -> None:
    """Insert the row, or update the one with its primary key."""
    statement = upsert(db, table).values(row | if_new)
    db.execute(statement.on_conflict_do_update(index_elements=table.primary_key, set_=row))


def _sqlite(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": 15, "isolation_level": None},
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        # secure_delete: a transcript past its retention must not linger in a free page.
        for setting in ("journal_mode=WAL", "journal_size_limit=67108864", "secure_delete=ON"):
            connection.execute(f"PRAGMA {setting}")

    return engine


def _postgres(storage: str) -> Engine:
    try:
        url = make_url(storage).set(drivername="postgresql+psycopg")
        timeouts = {key: value for key, value in _POSTGRES_TIMEOUTS.items() if key not in url.query}
        return create_engine(url, connect_args=timeouts, pool_pre_ping=True, hide_parameters=True)
    except (ArgumentError, ValueError):
        raise StoreRefusedError("`storage` is not a valid postgresql:// URL") from None
    except ImportError:
        raise StoreRefusedError("PostgreSQL needs botcanary's `postgres` extra") from None
