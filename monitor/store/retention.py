"""Deletes what is past its time, a bounded batch a transaction so that runs can commit between."""

from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, delete, func, select

from monitor.store import runs as stored_runs
from monitor.store import suites as stored_suites
from monitor.store.counters import PERIODIC
from monitor.store.leases import CONFIGURATION
from monitor.store.runs import Worth
from monitor.store.settings import Retention
from monitor.store.tables import (
    bots,
    changes,
    controls,
    counters,
    incidents,
    leases,
    outbox,
    plays,
    runs,
    suites,
    verdicts,
)

BATCH = 2000
_DAY = 86400
_MAX_VERDICTS = 100_000


def protect_evidence(db: Connection) -> None:
    """Marks each case's last good plays, before the ordinary ones go."""
    summaries = (summary for _, summary in stored_suites.watched(db).values())
    stored_runs.keep_as_last_good(db, {play for each in summaries for play in each.kept_plays})


def prune(db: Connection, retention: Retention, now: float) -> bool:
    """Returns whether there may be more to delete."""
    passes = now - min(retention.passes, retention.failures)
    failures, history = now - retention.failures, now - retention.history
    worthy = plays.c.worth.in_([worth.value for worth in Worth if worth is not Worth.PASS])
    if db.execute(delete(suites).where(suites.c.removed_at < history)).rowcount:
        db.execute(delete(bots).where(bots.c.bot.not_in(select(suites.c.bot))))
    db.execute(delete(leases).where(leases.c.until < now - _DAY, leases.c.name != CONFIGURATION))
    db.execute(
        delete(counters).where(
            counters.c.name.in_(PERIODIC), counters.c.updated_at < now - 2 * _DAY
        )
    )
    still_open = select(incidents.c.id).where(incidents.c.resolved_at.is_(None))
    is_closed = outbox.c.topic.not_in(still_open)
    deleted = [
        _expire(
            db, plays.c.id, (plays.c.worth == Worth.PASS.value) & (plays.c.started_at < passes)
        ),
        _expire(db, plays.c.id, worthy & (plays.c.started_at < failures)),
        _expire(db, runs.c.id, runs.c.started_at < history),
        _expire(db, incidents.c.id, incidents.c.resolved_at < history),
        _expire(db, changes.c.id, changes.c.at < history),
        _expire(db, controls.c.id, controls.c.until < history),
        _expire(db, verdicts.c.key, verdicts.c.until < now),
        # A notification can quote replies, so it goes when they do, once it is delivered.
        _expire(db, outbox.c.id, (outbox.c.ended_at < failures) & is_closed),
        _expire(db, outbox.c.id, (outbox.c.created_at < history) & is_closed),
        _cap(db, plays.c.id, retention.max_transcripts, plays.c.worth, plays.c.started_at),
        _cap(db, runs.c.id, retention.max_runs, runs.c.started_at),
        _cap(db, verdicts.c.key, _MAX_VERDICTS, verdicts.c.until),
    ]
    return BATCH in deleted


def _expire(db: Connection, key: Column[Any], is_old: ColumnElement[bool]) -> int:
    batch = select(key).where(is_old).limit(BATCH)
    return db.execute(delete(key.table).where(key.in_(batch))).rowcount


def _cap(db: Connection, key: Column[Any], most: int, *oldest_first: Column[Any]) -> int:
    excess = db.execute(select(func.count()).select_from(key.table)).scalar_one() - most
    if excess <= 0:
        return 0
    batch = select(key).order_by(*oldest_first).limit(min(excess, BATCH))
    return db.execute(delete(key.table).where(key.in_(batch))).rowcount
