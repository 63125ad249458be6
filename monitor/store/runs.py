"""Runs, and the transcripts of their plays."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from monitor.records.outcomes import Outcome, Reason
from monitor.records.plays import Play
from monitor.records.runs import Run, RunKind
from monitor.store.codec import decode, encode
from monitor.store.tables import plays, runs

_IDS_AT_ONCE = 500
_INSERT_RUN, _INSERT_PLAY = insert(runs), insert(plays)


class Worth(IntEnum):
    """Retention gives up the lowest first."""

    PASS = 0
    FAILURE = 1
    LAST_GOOD = 2  # a pass, until later ones replace it
    EVIDENCE = 3  # an incident points to it


def add(db: Connection, run: Run, played: Sequence[Play] = ()) -> None:
    if run.kind is RunKind.MANUAL:  # it was announced when it was asked for
        db.execute(delete(runs).where(runs.c.id == run.id))
    outcomes = run.outcomes
    db.execute(
        _INSERT_RUN,
        {
            "id": run.id,
            "bot": run.bot,
            "suite": run.suite,
            "kind": run.kind.value,
            "due_at": run.due_at,
            "started_at": run.started_at,
            "finished_at": run.finished_at,
            "passed": outcomes[Outcome.PASS],
            "failed": outcomes[Outcome.FAIL],
            "errors": outcomes[Outcome.ERROR],
            "inconclusive": outcomes[Outcome.INCONCLUSIVE],
            "reasons": encode(run.reasons),
        },
    )
    if played:
        db.execute(_INSERT_PLAY, [_play_row(run, play) for play in played])


def forget_due_times(db: Connection, bot: str, suite: str, since: float) -> None:
    """After the clock was set back, these due times come round again."""
    later = (runs.c.bot == bot) & (runs.c.suite == suite) & (runs.c.due_at >= since)
    db.execute(update(runs).where(later).values(due_at=None))


def get(db: Connection, run_id: str) -> Run | None:
    row = db.execute(select(runs).where(runs.c.id == run_id)).first()
    return as_run(row) if row else None


def as_run(row: Row[Any]) -> Run:
    reasons = decode(dict[str, Reason], row.reasons)
    kind = RunKind(row.kind)
    return Run(
        row.id, row.bot, row.suite, kind, row.started_at, row.due_at, row.finished_at, reasons
    )


def play(db: Connection, play_id: str) -> Play | None:
    return plays_by_id(db, [play_id]).get(play_id)


def plays_by_id(db: Connection, ids: Iterable[str | None]) -> dict[str, Play]:
    """Those that are still stored."""
    return {
        row.id: decode(Play, row.body)
        for some in _batches(ids)
        for row in db.execute(select(plays.c.id, plays.c.body).where(plays.c.id.in_(some)))
    }


def keep_as_evidence(db: Connection, ids: Iterable[str | None]) -> None:
    for some in _batches(ids):
        lesser = plays.c.id.in_(some) & (plays.c.worth < Worth.EVIDENCE.value)
        db.execute(update(plays).where(lesser).values(worth=Worth.EVIDENCE.value))


def keep_as_last_good(db: Connection, ids: set[str]) -> None:
    """Those that were the last good ones before become ordinary passes again."""
    before = set(db.scalars(select(plays.c.id).where(plays.c.worth == Worth.LAST_GOOD.value)))
    for changed, old, new in (
        (before - ids, Worth.LAST_GOOD, Worth.PASS),
        (ids - before, Worth.PASS, Worth.LAST_GOOD),
    ):
        for some in _batches(changed):
            # `+ 0`, or SQLite would walk through all passes by their index.
            chosen = plays.c.id.in_(some) & (plays.c.worth + 0 == old.value)
            db.execute(update(plays).where(chosen).values(worth=new.value))


def _play_row(run: Run, play: Play) -> dict[str, Any]:
    is_ordinary = play.outcome is Outcome.PASS and not play.teardown_error
    return {
        "id": play.id,
        "run_id": run.id,
        "started_at": play.started_at,
        "worth": (Worth.PASS if is_ordinary else Worth.FAILURE).value,
        "case_name": play.case,
        "body": encode(play),
    }


def _batches(ids: Iterable[str | None]) -> Iterable[list[str]]:
    remaining = filter(None, ids)
    return iter(lambda: list(islice(remaining, _IDS_AT_ONCE)), [])
