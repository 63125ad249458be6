"""Expiring leases: who is running a suite, and who holds a case's `lock`."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, select, update

from monitor.store.errors import LeaseLostError
from monitor.store.store import upsert
from monitor.store.tables import leases

LEASE_SECONDS = 15
# An end further off than this was written before the clock was set back.
_IMPLAUSIBLE_SECONDS = 4 * LEASE_SECONDS


def take(db: Connection, name: str, token: str, now: float) -> bool:
    held = {"token": token, "until": now + LEASE_SECONDS}
    statement = upsert(db, leases).values(name=name, **held)
    is_over = (leases.c.until <= now) | (leases.c.until > now + _IMPLAUSIBLE_SECONDS)
    statement = statement.on_conflict_do_update(index_elements=["name"], set_=held, where=is_over)
    return db.scalar(statement.returning(leases.c.token)) is not None


def held_until(db: Connection, name: str) -> float | None:
    until: float | None = db.scalar(select(leases.c.until).where(leases.c.name == name))
    return until


def renew(db: Connection, tokens: Collection[str], now: float) -> None:
    db.execute(update(leases).where(leases.c.token.in_(tokens)).values(until=now + LEASE_SECONDS))


def release(db: Connection, token: str) -> bool:
    return db.execute(delete(leases).where(leases.c.token == token)).rowcount > 0


def release_or_abort(db: Connection, token: str) -> None:
    """The check at commit: it fails the transaction if the lease has passed to somebody else."""
    if not release(db, token):
        raise LeaseLostError


def release_all(db: Connection) -> None:
    db.execute(delete(leases))
