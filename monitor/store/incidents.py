"""Incidents, who was told of them, and change events."""

from dataclasses import dataclass

from sqlalchemy import Connection, insert, select, update

from monitor.records.incidents import ChangeEvent, Incident
from monitor.store import counters
from monitor.store.codec import decode, encode
from monitor.store.store import put
from monitor.store.tables import changes, incidents


@dataclass(slots=True)
class Audience:
    told: list[str]  # the receivers that know it is firing
    withheld: bool  # others may have yet to be told, as soon as no silence holds that back


def save(db: Connection, incident: Incident) -> None:
    row = {"id": incident.id, "opened_at": incident.opened_at, "resolved_at": incident.resolved_at}
    untold = {"withheld": False, "told": encode([])}
    put(db, incidents, {**row, "body": encode(incident)}, bot=incident.bot, **untold)


def get(db: Connection, incident_id: str) -> Incident | None:
    body = db.scalar(select(incidents.c.body).where(incidents.c.id == incident_id))
    return decode(Incident, body) if body else None


def open_ones(db: Connection, *, only_withheld: bool = False) -> list[Incident]:
    query = select(incidents.c.body).where(incidents.c.resolved_at.is_(None))
    if only_withheld:
        query = query.where(incidents.c.withheld)
    return [decode(Incident, body) for body in db.scalars(query.order_by(incidents.c.opened_at))]


def audience(db: Connection, incident_id: str) -> Audience:
    query = select(incidents.c.told, incidents.c.withheld).where(incidents.c.id == incident_id)
    told, withheld = db.execute(query).one()
    return Audience(decode(list[str], told), withheld)


def set_audience(db: Connection, incident_id: str, to: Audience) -> None:
    statement = update(incidents).where(incidents.c.id == incident_id)
    db.execute(statement.values(told=encode(to.told), withheld=to.withheld))


def add_change(db: Connection, change: ChangeEvent) -> None:
    db.execute(insert(changes), {"bot": change.bot, "at": change.at, "body": encode(change)})
    counters.add(db, counters.CHANGES, change.bot, change.kind, 1, change.at)


def changes_between(
    db: Connection, start: float, end: float, bot: str | None = None, limit: int = 100
) -> list[ChangeEvent]:
    """The latest first."""
    query = select(changes.c.body).where(changes.c.at.between(start, end))
    if bot:
        query = query.where(changes.c.bot == bot)
    bodies = db.scalars(query.order_by(changes.c.at.desc()).limit(limit))
    return [decode(ChangeEvent, body) for body in bodies]
