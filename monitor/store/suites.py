"""Each suite's progress through its schedule, its totals, and the detector's state."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import TypeVar

from sqlalchemy import ColumnElement, Connection, bindparam, select, update

from monitor.records.runs import SuiteKey, SuiteSummary
from monitor.store.codec import decode, encode
from monitor.store.store import upsert
from monitor.store.tables import bots, suites

T = TypeVar("T")


@dataclass(slots=True)
class Progress:
    schedule: str
    timezone: str
    deadline: float  # the seconds that a run may take
    watched_since: float  # on this schedule
    started_due: float  # the latest due time that somebody began to play
    finished_due: float  # the latest one that is dealt with
    follow_up_at: float | None = None
    removed_at: float | None = None  # its history is kept for a while, in case it comes back


_PROGRESS = [suites.c[name] for name in Progress.__slots__]
_IS_SUITE: ColumnElement[bool] = (suites.c.bot == bindparam("of_bot")) & (
    suites.c.suite == bindparam("of_suite")
)
# Built once: on this path, building a statement costs more than running it.
_GET_PROGRESS = select(*_PROGRESS).where(_IS_SUITE)
_GET_STATE = select(suites.c.state).where(_IS_SUITE)
_GET_SUMMARY = select(suites.c.summary).where(_IS_SUITE)
_UPDATE = update(suites).where(_IS_SUITE)
_LOCK_BOT = select(bots.c.state).where(bots.c.bot == bindparam("of_bot")).with_for_update()
_UPDATE_BOT = update(bots).where(bots.c.bot == bindparam("of_bot"))


def _of(key: SuiteKey) -> dict[str, str]:
    return {"of_bot": key[0], "of_suite": key[1]}


def add(db: Connection, key: SuiteKey, progress: Progress) -> None:
    empty = encode({})
    row = {"bot": key[0], "suite": key[1], "state": empty, "summary": empty, **asdict(progress)}
    db.execute(upsert(db, suites).on_conflict_do_nothing(), row)


def progress(db: Connection, key: SuiteKey) -> Progress | None:
    row = db.execute(_GET_PROGRESS, _of(key)).first()
    return Progress(*row) if row else None


def set_progress(db: Connection, key: SuiteKey, **changed: str | float | None) -> None:
    db.execute(_UPDATE, {**_of(key), **changed})


def state(db: Connection, key: SuiteKey, kind: type[T]) -> T:
    return decode(kind, db.scalar(_GET_STATE, _of(key)) or encode({}))


def summary(db: Connection, key: SuiteKey) -> SuiteSummary:
    return decode(SuiteSummary, db.scalar(_GET_SUMMARY, _of(key)) or encode({}))


def save(
    db: Connection, key: SuiteKey, state: object, summary: SuiteSummary, follow_up_at: float | None
) -> None:
    row = {"state": encode(state), "summary": encode(summary), "follow_up_at": follow_up_at}
    db.execute(_UPDATE, {**_of(key), **row})


def save_summary(db: Connection, key: SuiteKey, summary: SuiteSummary) -> None:
    db.execute(_UPDATE, {**_of(key), "summary": encode(summary)})


def mark_removed(db: Connection, remaining: Collection[SuiteKey], now: float) -> None:
    present = select(suites.c.bot, suites.c.suite).where(suites.c.removed_at.is_(None))
    for bot, suite in db.execute(present).all():
        if (bot, suite) not in remaining:
            set_progress(db, (bot, suite), removed_at=now, follow_up_at=None)


def watched(db: Connection) -> dict[SuiteKey, tuple[Progress, SuiteSummary]]:
    query = select(suites.c.bot, suites.c.suite, suites.c.summary, *_PROGRESS)
    rows = db.execute(query.where(suites.c.removed_at.is_(None)).order_by(*suites.primary_key))
    return {(row[0], row[1]): (Progress(*row[3:]), decode(SuiteSummary, row[2])) for row in rows}


def with_follow_ups(db: Connection, due_by: float) -> list[SuiteKey]:
    rows = db.execute(select(suites.c.bot, suites.c.suite).where(suites.c.follow_up_at <= due_by))
    return [(row.bot, row.suite) for row in rows]


def lock_bot(db: Connection, bot: str, kind: type[T]) -> T:
    """The bot's state. Other writers of it, and of its suites, wait until this transaction ends."""
    stored = db.scalar(_LOCK_BOT, {"of_bot": bot})
    if stored is None:
        db.execute(upsert(db, bots).on_conflict_do_nothing(), {"bot": bot, "state": encode({})})
        return lock_bot(db, bot, kind)
    return decode(kind, stored)


def save_bot(db: Connection, bot: str, state: object) -> None:
    db.execute(_UPDATE_BOT, {"of_bot": bot, "state": encode(state)})


def bot_states(db: Connection, kind: type[T]) -> dict[str, T]:
    return {row.bot: decode(kind, row.state) for row in db.execute(select(bots))}


def bot_names(db: Connection) -> list[str]:
    return list(db.scalars(select(bots.c.bot)))
