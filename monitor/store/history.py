"""What the pages read of the past. Each query is bounded by a suite, a run or a limit."""

from typing import NamedTuple

from sqlalchemy import Connection, Double, bindparam, func, literal_column, select

from monitor.records.incidents import Incident
from monitor.records.runs import Run, RunKind, SuiteKey
from monitor.store.codec import decode
from monitor.store.runs import as_run
from monitor.store.tables import incidents, plays, runs


class Tally(NamedTuple):
    passed: int
    failed: int  # with the errors
    inconclusive: int


_OF_SUITE = (runs.c.bot == bindparam("bot")) & (runs.c.suite == bindparam("suite"))
_START, _WIDTH = bindparam("start", type_=Double), bindparam("width", type_=Double)
_TALLIES = (
    select(
        # SQLite may have been built without `floor`.
        func.round((func.coalesce(runs.c.due_at, runs.c.started_at) - _START) / _WIDTH - 0.5),
        func.sum(runs.c.passed),
        func.sum(runs.c.failed + runs.c.errors),
        func.sum(runs.c.inconclusive),
    )
    .where(_OF_SUITE, runs.c.started_at >= _START, runs.c.kind == RunKind.SCHEDULED.value)
    .group_by(literal_column("1"))
)


def tallies(db: Connection, key: SuiteKey, start: float, width: float) -> dict[int, Tally]:
    """The scheduled plays in each span of `width` seconds, numbered from 0 at `start`."""
    rows = db.execute(_TALLIES, {"bot": key[0], "suite": key[1], "start": start, "width": width})
    return {int(number): Tally(*totals) for number, *totals in rows}


def latest_runs(
    db: Connection, key: SuiteKey, limit: int, before: float | None = None
) -> list[Run]:
    """The finished ones of every kind, the latest first."""
    query = select(runs).where(_OF_SUITE, runs.c.finished_at.is_not(None))
    if before is not None:
        query = query.where(runs.c.started_at < before)
    query = query.order_by(runs.c.started_at.desc()).limit(limit)
    return [as_run(row) for row in db.execute(query, {"bot": key[0], "suite": key[1]})]


def play_ids(db: Connection, run_id: str) -> dict[str, str]:
    """By case, for the transcripts that are still stored."""
    rows = db.execute(select(plays.c.case_name, plays.c.id).where(plays.c.run_id == run_id))
    return {row.case_name: row.id for row in rows}


def run_of(db: Connection, play_id: str) -> str | None:
    run_id: str | None = db.scalar(select(plays.c.run_id).where(plays.c.id == play_id))
    return run_id


def incident_count(db: Connection) -> int:
    return db.execute(select(func.count()).select_from(incidents)).scalar_one()


def latest_incidents(db: Connection, skipped: int, limit: int) -> list[Incident]:
    """The open ones come first."""
    order = incidents.c.resolved_at.is_not(None), incidents.c.opened_at.desc(), incidents.c.id
    query = select(incidents.c.body).order_by(*order).offset(skipped).limit(limit)
    return [decode(Incident, body) for body in db.scalars(query)]
