from sqlalchemy import select

from monitor.records.incidents import Incident, IncidentKind, Severity
from monitor.records.outcomes import Reason
from monitor.records.plays import Play
from monitor.records.runs import Run, RunKind
from monitor.store import incidents, retention, runs, tables
from monitor.store.settings import Retention

DAY = 86400


def add(db, name, at, reason=Reason.OK):
    play = Play(name, "bot", "suite", "case", "", at, reason=reason)
    runs.add(db, Run(name, "bot", "suite", RunKind.RERUN, at), [play])


def left(db, now, table=tables.plays, **limits):
    while retention.prune(db, Retention(**limits), now):
        pass
    return set(db.scalars(select(table.c.id)))


def test_failures_and_the_last_good_play_outlive_passes_but_not_for_ever(db):
    add(db, "pass", 0)
    add(db, "last-good", 0)
    add(db, "failure", 0, Reason.CONDITION)
    runs.keep_as_evidence(db, ["last-good"])
    assert left(db, DAY - 1) == {"pass", "last-good", "failure"}
    assert left(db, DAY + 1) == {"last-good", "failure"}
    assert left(db, 31 * DAY) == set()
    assert len(left(db, 31 * DAY, tables.runs)) == 3
    assert left(db, 91 * DAY, tables.runs) == set()


def test_past_the_cap_the_oldest_passes_go_first(db, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 7)
    add(db, "failure", 0, Reason.CONDITION)
    for n in range(1, 120):
        add(db, str(n), n)
    assert left(db, 200, max_transcripts=100) == {"failure", *map(str, range(21, 120))}


def test_an_open_incident_is_kept_however_old(db):
    for name, resolved_at in {"open": None, "closed": 1.0}.items():
        incident = Incident(name, IncidentKind.OUTAGE, "bot", Severity.ERROR, {}, 0.0, [])
        incident.resolved_at = resolved_at
        incidents.save(db, incident)
    assert left(db, 400 * DAY, tables.incidents) == {"open"}
