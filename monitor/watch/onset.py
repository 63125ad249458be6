"""The stored change events that may explain an incident, however long ago it was."""

from sqlalchemy import Connection

from monitor.detection.changes import near
from monitor.detection.state import BotState
from monitor.records.incidents import ChangeEvent, Incident
from monitor.store import incidents

_AROUND_ONSET = 2 * 3600  # more than `near` takes
_MOST_CHANGES = 2000


def changes_near(db: Connection, incident: Incident) -> list[ChangeEvent]:
    start = min(incident.since - _AROUND_ONSET, incident.well_at or incident.since)
    end = incident.since + _AROUND_ONSET
    around = incidents.changes_between(db, start, end, incident.bot, _MOST_CHANGES)
    return near(BotState(changes=around[::-1]), incident)
