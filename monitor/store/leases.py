"""Expiring leases: who runs a suite, who holds a case's `lock`, and whose files count."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, update

from monitor.store.errors import LeaseLostError
from monitor.store.store import put, upsert
from monitor.store.tables import leases

LEASE_SECONDS = 15
# Its token is the version of the files that were loaded last, renewed by all who run them.
CONFIGURATION = "configuration"
GUEST = "guest "  # starts the tokens of commands that work beside a daemon
# An end further off than this was written before the clock was set back.
_IMPLAUSIBLE_SECONDS = 4 * LEASE_SECONDS


class Lease(NamedTuple):
    token: str
    until: float

    def is_held(self, now: float) -> bool:
        return now < self.until <= now + _IMPLAUSIBLE_SECONDS


_GET = select(leases.c.token, leases.c.until).where(leases.c.name == bindparam("name"))


def take(db: Connection, name: str, token: str, now: float) -> bool:
    held = {"token": token, "until": now + LEASE_SECONDS}
    statement = upsert(db, leases).values(name=name, **held)
    is_over = (leases.c.until <= now) | (leases.c.until > now + _IMPLAUSIBLE_SECONDS)
    statement = statement.on_conflict_do_update(index_elements=["name"], set_=held, where=is_over)
    return db.scalar(statement.returning(leases.c.token)) is not None


def seize(db: Connection, name: str, token: str, now: float) -> None:
    put(db, leases, {"name": name, "token": token, "until": now + LEASE_SECONDS})


def get(db: Connection, name: str) -> Lease | None:
    row = db.execute(_GET, {"name": name}).first()
    return Lease(*row) if row else None


def held_until(db: Connection, name: str) -> float | None:
    lease = get(db, name)
    return lease.until if lease else None


def is_held(db: Connection, name: str, now: float) -> bool:
    lease = get(db, name)
    return lease is not None and lease.is_held(now)


def renew(db: Connection, tokens: Collection[str], now: float) -> None:
    db.execute(update(leases).where(leases.c.token.in_(tokens)).values(until=now + LEASE_SECONDS))


def release(db: Connection, token: str) -> bool:
    return db.execute(delete(leases).where(leases.c.token == token)).rowcount > 0


def release_or_abort(db: Connection, token: str) -> None:
    """The check at commit: it fails the transaction if the lease has passed to somebody else."""
    if not release(db, token):
        raise LeaseLostError


def release_all(db: Connection) -> None:
    """But for those of guests, who may still be at work."""
    db.execute(delete(leases).where(~leases.c.token.startswith(GUEST)))
