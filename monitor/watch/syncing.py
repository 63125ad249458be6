"""Brings the store in line with a configuration that was just loaded."""

from dataclasses import asdict, replace

from sqlalchemy import Connection

from monitor.detection import detector
from monitor.detection.decisions import Decision
from monitor.detection.state import BotState
from monitor.store import leases, suites
from monitor.store.suites import Progress
from monitor.watch.announcing import record_decision
from monitor.watch.plan import Plan, PlannedSuite
from monitor.watch.rerouting import follow_receivers


def sync(db: Connection, plan: Plan, now: float) -> Decision:
    """Enrols new suites, and closes the incidents of cases that are gone as removed."""
    leases.seize(db, leases.CONFIGURATION, plan.version, now)
    names = sorted({*suites.bot_names(db), *plan.settings.bots})  # one order: no deadlock
    bots = {name: suites.lock_bot(db, name, BotState) for name in names}
    follow_receivers(db, plan, now)
    of_all = Decision()
    for name, bot in bots.items():
        of_bot = [planned for planned in plan.suites.values() if planned.suite.bot == name]
        for planned in of_bot:
            enrol(db, planned, now)
        decision = detector.reconcile(bot, [planned.watched for planned in of_bot], now)
        suites.save_bot(db, name, bot)
        record_decision(db, plan, decision, now)
        of_all.notices += decision.notices
    suites.mark_removed(db, plan.suites, now)
    return of_all


def is_superseded(db: Connection, plan: Plan) -> bool:
    """Another replica has loaded other files since. Ours would reopen what it has closed."""
    lease = leases.get(db, leases.CONFIGURATION)
    return lease is not None and lease.token != plan.version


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
    if stored and stored != wanted:  # only what differs: another replica may be claiming it
        changed = asdict(wanted).items() - asdict(stored).items()
        suites.set_progress(db, planned.key, **dict(changed))
    summary = suites.summary(db, planned.key)
    if list(summary.cases) != list(planned.scripts):
        summary.keep_only(list(planned.scripts))
        suites.save_summary(db, planned.key, summary)
    return wanted
