"""Totals that belong to no suite, shared by all replicas."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from monitor.store.store import upsert
from monitor.store.tables import counters

# Each name, with what its subject and its detail are.
CHANGES = "changes"  # bot, kind
NOTIFICATIONS = "notifications"  # receiver, result
LLM_CALLS = "llm_calls"  # role, result
LLM_TOKENS = "llm_tokens"  # role, direction
# These count within one period, and are deleted after it.
LLM_DAY = "llm_day"  # day, what was spent
TEARDOWNS_OF_PERIOD = "teardowns_of_period"  # period, suite
PERIODIC = LLM_DAY, TEARDOWNS_OF_PERIOD


class Total(NamedTuple):
    value: int
    updated_at: float


Totals = dict[tuple[str, str, str], Total]


def add(db: Connection, name: str, subject: str, detail: str, amount: int, now: float) -> int:
    """Returns the new total. Others that add to it wait until this transaction ends."""
    key = {"name": name, "subject": subject, "detail": str(detail)}
    statement = upsert(db, counters).values(**key, total=amount, updated_at=now)
    more = {"total": counters.c.total + amount, "updated_at": now}
    statement = statement.on_conflict_do_update(index_elements=list(key), set_=more)
    total: int = db.execute(statement.returning(counters.c.total)).scalar_one()
    return total


def everything(db: Connection) -> Totals:
    rows = db.execute(select(counters))
    return {(row.name, row.subject, row.detail): Total(row.total, row.updated_at) for row in rows}
