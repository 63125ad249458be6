"""Stores what the detector decided, and puts the notifications that are due into the outbox."""

import logging

from sqlalchemy import Connection

from monitor.alerts import compose
from monitor.alerts.message import Message
from monitor.alerts.routing import route
from monitor.detection.changes import near
from monitor.detection.decisions import Decision
from monitor.detection.state import BotState
from monitor.project.settings import Settings
from monitor.records.incidents import ChangeEvent, Notice, NoticeKind
from monitor.records.plays import CaseKey
from monitor.store import counters, incidents, outbox, runs, suites
from monitor.store.incidents import Audience
from monitor.watch.muting import Muting
from monitor.watch.plan import Plan

log = logging.getLogger(__name__)

_TEARDOWN_NOTICE_EVERY = 4 * 3600


def record_decision(db: Connection, plan: Plan, decision: Decision, now: float) -> None:
    for incident in decision.incidents:
        incidents.save(db, incident)
    for notice in decision.notices:
        _announce(db, plan, notice, Muting(db, plan.settings, now))
    record_changes(db, plan.settings, decision.changes, now)


def record_changes(
    db: Connection, settings: Settings, changes: list[ChangeEvent], now: float
) -> None:
    for change in changes:
        incidents.add_change(db, change)
        if not Muting(db, settings, now).suite_silence(change.bot, change.suite or ""):
            _send(db, settings, compose.change_message(change, settings.base_url))


def announce_unmuted(db: Connection, plan: Plan, now: float) -> None:
    """Tells of open incidents those who missed them: in a silence, or by being added since."""
    muting = Muting(db, plan.settings, now)
    for name in sorted({each.bot for each in incidents.open_ones(db, only_withheld=True)}):
        bot = suites.lock_bot(db, name, BotState)
        for incident in bot.incidents:
            if incidents.audience(db, incident.id).withheld:
                notice = Notice(NoticeKind.OPENED, incident, now, near(bot, incident))
                _announce(db, plan, notice, muting)


def announce_spent_budget(db: Connection, plan: Plan, now: float) -> None:
    summary = "Today's LLM budget is spent: cases that need it are inconclusive until 00:00 UTC."
    log.warning(summary)
    _send(db, plan.settings, compose.notice_message(summary, plan.settings.base_url, now))


def announce_failed_teardown(
    db: Connection, plan: Plan, key: CaseKey, why: str, now: float
) -> None:
    """Once in a while for each suite, since a broken clean-up fails in every run."""
    summary = f"{key.bot}: {key.suite}/{key.case} may have left test data behind: {why}"
    log.warning(summary)
    if Muting(db, plan.settings, now).suite_silence(key.bot, key.suite):
        return
    period = str(int(now // _TEARDOWN_NOTICE_EVERY))
    if counters.add(db, counters.TEARDOWNS_OF_PERIOD, period, repr(key[:2]), 1, now) == 1:
        planned = plan.suites.get((key.bot, key.suite))
        labels = planned.suite.file.labels if planned else {}
        url = plan.settings.base_url
        _send(
            db, plan.settings, compose.notice_message(summary, url, now, bot=key.bot, labels=labels)
        )


def _send(db: Connection, settings: Settings, message: Message) -> None:
    outbox.add(db, route(message, settings.alerts))


def _announce(db: Connection, plan: Plan, notice: Notice, muting: Muting) -> None:
    incident = notice.incident
    named = (play for case in incident.cases for play in (case.first_bad_play, case.last_good_play))
    runs.keep_as_evidence(db, named)
    audience = incidents.audience(db, incident.id)
    is_over = notice.kind is NoticeKind.RESOLVED
    if not is_over and muting.incident_silence(incident):
        if notice.kind is NoticeKind.OPENED and not audience.withheld:
            incidents.set_audience(db, incident.id, Audience(audience.told, withheld=True))
        return
    runbooks = plan.runbooks(incident.bot)
    plays = runs.plays_by_id(db, compose.plays_needed(notice))
    message = compose.incident_message(notice, plan.settings.base_url, runbooks, plays)
    notifications = route(message, plan.settings.alerts, audience.told)
    if notice.kind is NoticeKind.OPENED:
        notifications = [each for each in notifications if each.receiver not in audience.told]
    outbox.add(db, notifications)
    told = [] if is_over else sorted({*audience.told, *(each.receiver for each in notifications)})
    incidents.set_audience(db, incident.id, Audience(told, withheld=False))
