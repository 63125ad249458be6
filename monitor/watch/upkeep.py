"""The transaction that a running daemon repeats every few seconds."""

from typing import NamedTuple

from sqlalchemy import Connection

from monitor.detection.decisions import Decision
from monitor.records.runs import SuiteKey
from monitor.store import leases, suites, teardowns
from monitor.watch.announcing import announce_failed_teardown, announce_unmuted
from monitor.watch.claiming import lease_name
from monitor.watch.plan import Plan
from monitor.watch.syncing import sync

CASE_IS_GONE = "its play was interrupted, and the case has been removed or renamed since"


class Upkeep(NamedTuple):
    stands_by: bool  # a live replica has loaded other files since we loaded ours
    follow_ups: list[SuiteKey]  # those that are due, whoever asked for them
    decision: Decision


def keep_up(db: Connection, plan: Plan, now: float) -> Upkeep:
    """It always writes, and so also shows whether the store works."""
    decision, loaded = Decision(), leases.get(db, leases.CONFIGURATION)
    if loaded and loaded.token == plan.version:
        leases.renew(db, [plan.version], now)
    elif loaded and loaded.is_held(now):
        leases.seize(db, "probe", "probe", now)
        return Upkeep(True, [], decision)
    else:
        decision = sync(db, plan, now)
    announce_unmuted(db, plan, now)
    _give_up_teardowns(db, plan, now)
    return Upkeep(False, suites.with_follow_ups(db, now), decision)


def _give_up_teardowns(db: Connection, plan: Plan, now: float) -> None:
    """Those of a suite that is gone, once no run of it is under way."""
    for key in teardowns.suites_owing(db):
        if key not in plan.suites and not leases.is_held(db, lease_name(key), now):
            for owed in teardowns.of_suite(db, *key):
                teardowns.settle(db, owed.play_id)
                announce_failed_teardown(db, plan, owed.key, CASE_IS_GONE, now)
