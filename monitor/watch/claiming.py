"""The transaction that decides what a suite has to do now, and takes its lease for that."""

from dataclasses import dataclass, field

from sqlalchemy import Connection

from monitor.detection import detector
from monitor.detection.decisions import FollowUps
from monitor.detection.state import BotState, SuiteState
from monitor.records.runs import RunKind, SuiteKey
from monitor.runner.script import Script
from monitor.store import leases, runs, suites, teardowns
from monitor.store.suites import Progress
from monitor.watch.muting import Muting
from monitor.watch.plan import Plan, PlannedSuite
from monitor.watch.syncing import enrol, is_superseded

# Replicas' clocks may differ by this much before we conclude that ours was set back.
CLOCK_TOLERANCE = 60
_GUEST_POLL_SECONDS = 0.5


@dataclass(slots=True)
class Claim:
    """Work to do under the suite's lease. It may be empty but for `owed`."""

    kind: RunKind = RunKind.RERUN
    scripts: list[Script] = field(default_factory=list)
    due: float | None = None  # of a scheduled run
    skipped: int = 0  # due times that passed unplayed before it
    rejudge: tuple[str, ...] = ()
    owed: list[teardowns.Owed] = field(default_factory=list)  # by a run that died


@dataclass(frozen=True, slots=True)
class Wait:
    until: float | None  # None for the next due time
    passed_over: bool = False  # a due time had nothing to play, as in a pause


def lease_name(key: SuiteKey) -> str:
    return f"suite {key!r}"


def claim_due(
    db: Connection,
    plan: Plan,
    planned: PlannedSuite,
    token: str,
    now: float,
    *,
    due_by: float | None,
    side_effects_from: float,
) -> Claim | Wait:
    """A second look at the judge comes first, then the schedule, then reruns."""
    if is_superseded(db, plan):
        return Wait(None)
    if not leases.take(db, lease_name(planned.key), token, now):
        return _wait_for(leases.get(db, lease_name(planned.key)), now)
    progress = suites.progress(db, planned.key) or enrol(db, planned, now)
    muting = Muting(db, plan.settings, now)
    claim = Claim(owed=teardowns.of_suite(db, *planned.key))
    rerun: tuple[str, ...] = ()
    if progress.follow_up_at is not None and progress.follow_up_at <= now:
        pending = _follow_ups(db, planned)
        if pending.rejudge and pending.rejudge.not_before <= now:
            claim.rejudge = pending.rejudge.plays
        if pending.rerun and pending.rerun.not_before <= now:
            rerun = pending.rerun.cases
        if not (claim.rejudge or rerun):
            progress.follow_up_at = pending.due_at
            suites.set_progress(db, planned.key, follow_up_at=pending.due_at)
    due = None
    if due_by is not None and not claim.rejudge:
        due = _unplayed_due(db, planned, progress, now, due_by)
    if due is not None:
        # Side effects happen once for each due time, and not for one from before our start.
        harmless_only = due < side_effects_from or due == progress.started_due
        claim.kind, claim.due = RunKind.SCHEDULED, due
        claim.scripts = [s for s in planned.suite.scripts if not (harmless_only and s.side_effects)]
        last_seen = max(progress.finished_due, progress.watched_since)
        claim.skipped = planned.timetable.count_between(last_seen, due)
    elif not claim.rejudge:
        claim.scripts = [planned.scripts[name] for name in rerun if name in planned.scripts]
    if due is not None and not claim.scripts:
        _count_skips(db, planned, claim.skipped + (due > progress.watched_since))
    claim.scripts = [script for script in claim.scripts if not muting.case_pause(script.key)]
    if due is not None:
        finished = progress.finished_due if claim.scripts else due
        suites.set_progress(db, planned.key, started_due=due, finished_due=finished)
    if claim.scripts or claim.rejudge or claim.owed:
        return claim
    leases.release(db, token)
    later = progress.follow_up_at if (progress.follow_up_at or 0) > now else None
    return Wait(later, passed_over=due is not None)


def claim_extra(
    db: Connection, planned: PlannedSuite, token: str, now: float, *, gives_way: bool
) -> bool:
    """With `gives_way`, not while a running daemon has a scheduled run to begin."""
    progress = suites.progress(db, planned.key) or enrol(db, planned, now)
    is_due = planned.timetable.latest(now) > progress.started_due and not progress.removed_at
    if gives_way and is_due and leases.is_held(db, leases.CONFIGURATION, now):
        return False
    return leases.take(db, lease_name(planned.key), token, now)


def _wait_for(lease: leases.Lease | None, now: float) -> Wait:
    """A guest soon gives way. A replica does the work itself, unless it dies."""
    if lease is None or lease.token.startswith(leases.GUEST):
        return Wait(now + _GUEST_POLL_SECONDS)
    return Wait(lease.until)


def _count_skips(db: Connection, planned: PlannedSuite, skipped: int) -> None:
    """For a suite of side effects alone, which is not caught up."""
    suites.lock_bot(db, planned.suite.bot, BotState)
    summary = suites.summary(db, planned.key)
    summary.skipped_runs += skipped
    suites.save_summary(db, planned.key, summary)


def _follow_ups(db: Connection, planned: PlannedSuite) -> FollowUps:
    """The plays to judge again and the cases to rerun. Another suite's news may have ended them."""
    bot = suites.lock_bot(db, planned.suite.bot, BotState)
    return detector.follow_ups(bot, suites.state(db, planned.key, SuiteState), planned.watched)


def _unplayed_due(
    db: Connection, planned: PlannedSuite, progress: Progress, now: float, due_by: float
) -> float | None:
    """Only the latest: however many were missed, a late run is caught up once."""
    due = planned.timetable.latest(min(now, due_by))
    if progress.finished_due > now + CLOCK_TOLERANCE:
        runs.forget_due_times(db, *planned.key, since=due)
        return due
    return due if due > progress.finished_due else None
