"""Brings the store in line with a configuration that was just loaded."""

from dataclasses import asdict, replace

from sqlalchemy import Connection

from monitor.detection import detector
from monitor.detection.state import BotState
from monitor.store import suites
from monitor.store.suites import Progress
from monitor.watch.announcing import record_decision
from monitor.watch.plan import Plan, PlannedSuite


def sync(db: Connection, plan: Plan, now: float) -> None:
    """Enrols new suites, and closes the incidents of cases that are gone as removed."""
    for name in sorted({*suites.bot_names(db), *plan.settings.bots}):  # one order: no deadlock
        bot = suites.lock_bot(db, name, BotState)
        of_bot = [planned for planned in plan.suites.values() if planned.suite.bot == name]
        for planned in of_bot:
            enrol(db, planned, now)
        decision = detector.reconcile(bot, [planned.watched for planned in of_bot], now)
        suites.save_bot(db, name, bot)
        record_decision(db, plan, decision, now)
    suites.mark_removed(db, plan.suites, now)


def enrol(db: Connection, planned: PlannedSuite, now: float) -> Progress:
    file, done = planned.suite.file, planned.timetable.done_before_start(now)
    wanted = Progress(file.schedule.source, file.timezone, planned.deadline, now, done, done)
    stored = suites.progress(db, planned.key)
    if stored is None:
        suites.add(db, planned.key, wanted)
    elif stored.removed_at or (stored.schedule, stored.timezone) != (
        wanted.schedule,
        wanted.timezone,
    ):
        # The new schedule's earlier due times were not missed: they did not exist.
        wanted.started_due = max(stored.started_due, done)
        wanted.finished_due = max(stored.finished_due, done)
    else:
        wanted = replace(stored, deadline=planned.deadline)
    if stored not in (None, wanted):
        suites.set_progress(db, planned.key, **asdict(wanted))
    summary = suites.summary(db, planned.key)
    if list(summary.cases) != list(planned.scripts):
        summary.keep_only(list(planned.scripts))
        suites.save_summary(db, planned.key, summary)
    return wanted
