"""What there is to tell of an incident: what broke, since when, what changed and who knows."""

from dataclasses import dataclass

from sqlalchemy import Connection

from monitor.alerts import compose
from monitor.alerts.message import Message
from monitor.records.controls import Control
from monitor.records.incidents import Incident, IncidentCase, Notice, NoticeKind
from monitor.records.plays import CaseKey, Play
from monitor.store import controls, incidents, outbox, runs
from monitor.watch.onset import changes_near
from monitor.watch.plan import Plan


@dataclass(frozen=True, slots=True)
class Headline:
    incident: Incident
    message: Message  # in the words of its alert


@dataclass(frozen=True, slots=True)
class Story:
    incident: Incident
    message: Message
    cases: list[IncidentCase]  # the most telling first
    shown: IncidentCase
    good: Play | None
    bad: Play | None
    deliveries: list[outbox.Delivery]
    controls: list[Control]  # past and present


def headline(db: Connection, plan: Plan, incident: Incident, now: float) -> Headline:
    kind = NoticeKind.RESOLVED if incident.resolved_at else NoticeKind.OPENED
    notice = Notice(kind, incident, incident.resolved_at or now, changes_near(db, incident))
    plays = runs.plays_by_id(db, compose.plays_needed(notice))
    runbooks = plan.runbooks(incident.bot)
    message = compose.incident_message(notice, plan.settings.base_url, runbooks, plays)
    return Headline(incident, message)


def story(
    db: Connection, plan: Plan, incident_id: str, now: float, suite: str = "", case: str = ""
) -> Story | None:
    """With the conversations of the named case, or else of the most telling one."""
    incident = incidents.get(db, incident_id)
    if incident is None:
        return None
    cases = sorted(incident.cases, key=lambda c: (bool(c.resolved_at), not c.critical, c.since))
    shown = next((each for each in cases if (each.suite, each.case) == (suite, case)), cases[0])
    plays = runs.plays_by_id(db, (shown.last_good_play, shown.first_bad_play))
    keys = [CaseKey(incident.bot, each.suite, each.case) for each in cases]
    deeds = [
        control
        for control in controls.ending_after(db, incident.since)
        if control.at <= (incident.resolved_at or now)
        and any(control.scope.covers(key, incident.id) for key in keys)
    ]
    return Story(
        incident,
        headline(db, plan, incident, now).message,
        cases,
        shown,
        good=plays.get(shown.last_good_play or ""),
        bad=plays.get(shown.first_bad_play or ""),
        deliveries=outbox.deliveries(db, incident.id),
        controls=deeds,
    )
