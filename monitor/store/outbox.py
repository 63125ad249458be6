"""Notifications: stored with what caused them, and kept until a receiver has accepted them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, func, select, update

from monitor.records.notifications import Notification, Status
from monitor.store import counters
from monitor.store.codec import decode, encode
from monitor.store.store import Store, upsert
from monitor.store.tables import outbox

# Longer than any back-off, so an attempt further off was planned before the clock was set back.
_IMPLAUSIBLE_SECONDS = 2 * 3600


class State(StrEnum):
    PENDING = "pending"
    SENT = "sent"
    GIVEN_UP = "given_up"


class Backlog(NamedTuple):
    size: int
    oldest_at: float


@dataclass(slots=True)
class Delivery:
    notification: Notification
    state: State
    ended_at: float | None
    error: str | None  # of the latest attempt that failed


@dataclass(slots=True)
class _Claimed(Notification):
    row: int = 0  # its receiver may be renamed while it is on its way


_PENDING = outbox.c.state == State.PENDING.value


def add(db: Connection, notifications: list[Notification]) -> None:
    for each in notifications:
        row = {
            "event_id": each.event_id,
            "receiver": each.receiver,
            "topic": each.key,
            "status": each.status.value,
            "created_at": each.created_at,
            "state": State.PENDING.value,
            "attempts": 0,
            "next_attempt_at": 0,
            "body": encode(each),
        }
        db.execute(upsert(db, outbox).on_conflict_do_nothing(), row)


def release_all(db: Connection) -> None:
    """Make every pending one due at once."""
    db.execute(update(outbox).where(_PENDING).values(next_attempt_at=0))


def give_up_all(db: Connection, receiver: str, now: float, error: str) -> int:
    waiting = update(outbox).where(_PENDING, outbox.c.receiver == receiver)
    return db.execute(waiting.values(state=State.GIVEN_UP, ended_at=now, error=error)).rowcount


def rename(db: Connection, new_names: Mapping[str, str]) -> None:
    """In two steps, since two receivers may trade names."""
    aside = [(old, f"(to be {new})") for old, new in new_names.items()]
    for old, new in aside + [(f"(to be {new})", new) for new in new_names.values()]:
        db.execute(update(outbox).where(outbox.c.receiver == old).values(receiver=new))


def backlog(db: Connection) -> dict[str, Backlog]:
    query = select(outbox.c.receiver, func.count(), func.min(outbox.c.created_at)).where(_PENDING)
    rows = db.execute(query.group_by(outbox.c.receiver))
    return {receiver: Backlog(size, oldest_at) for receiver, size, oldest_at in rows}


def deliveries(db: Connection, key: str) -> list[Delivery]:
    """Those of one incident, in order."""
    rows = db.execute(select(outbox).where(outbox.c.topic == key).order_by(outbox.c.id))
    return [Delivery(_notification(row), State(row.state), row.ended_at, row.error) for row in rows]


class StoredOutbox:
    """What the sender works through."""

    def __init__(self, store: Store) -> None:
        self._store = store

    async def claim(self, receiver: str, now: float, until: float) -> Notification | None:
        while row := await self._store.read(_next_due, receiver, now):
            if await self._store.write(_lease, row, until):
                return _Claimed(**asdict(_notification(row)), row=row.id)
        return None

    async def mark_sent(self, notification: Notification, now: float) -> None:
        await self._store.write(_record, notification, "sent", now, state=State.SENT, ended_at=now)

    async def retry(self, notification: Notification, at: float, error: str) -> None:
        again = {"attempts": outbox.c.attempts + 1, "next_attempt_at": at, "error": error}
        await self._store.write(_record, notification, "failed", at, **again)

    async def give_up(self, notification: Notification, now: float, error: str) -> None:
        end = {"state": State.GIVEN_UP, "ended_at": now, "error": error}
        await self._store.write(_record, notification, "given_up", now, **end)

    async def standing(self, receiver: str, resolved_since: float) -> list[Notification]:
        return await self._store.read(_standing, receiver, resolved_since)


def _notification(row: Row[Any]) -> Notification:
    notification = decode(Notification, row.body)
    notification.receiver, notification.attempts = row.receiver, row.attempts
    return notification


def _next_due(db: Connection, receiver: str, now: float) -> Row[Any] | None:
    first_of_each = (
        select(func.min(outbox.c.id))
        .where(_PENDING, outbox.c.receiver == receiver)
        .group_by(outbox.c.topic)
    )
    is_due = ~outbox.c.next_attempt_at.between(now + 1e-6, now + _IMPLAUSIBLE_SECONDS)
    query = select(outbox).where(outbox.c.id.in_(first_of_each), is_due)
    return db.execute(query.order_by(outbox.c.next_attempt_at, outbox.c.id).limit(1)).first()


def _lease(db: Connection, row: Row[Any], until: float) -> bool:
    """False if another replica was quicker."""
    unchanged = (outbox.c.id == row.id) & (outbox.c.next_attempt_at == row.next_attempt_at)
    statement = update(outbox).where(unchanged, _PENDING).values(next_attempt_at=until)
    return db.execute(statement).rowcount > 0


def _record(db: Connection, /, sent: Notification, result: str, now: float, **changed: Any) -> None:
    assert isinstance(sent, _Claimed)
    db.execute(update(outbox).where(outbox.c.id == sent.row, _PENDING).values(changed))
    counters.add(db, counters.NOTIFICATIONS, sent.receiver, result, 1, now)


def _standing(db: Connection, receiver: str, resolved_since: float) -> list[Notification]:
    last_of_each = (
        select(func.max(outbox.c.id))
        .where(outbox.c.state == State.SENT.value, outbox.c.receiver == receiver)
        .group_by(outbox.c.topic)
    )
    just_resolved = (outbox.c.status == Status.RESOLVED.value) & (
        outbox.c.ended_at >= resolved_since
    )
    stands = (outbox.c.status == Status.FIRING.value) | just_resolved
    rows = db.execute(select(outbox).where(outbox.c.id.in_(last_of_each), stands))
    return list(map(_notification, rows))
