"""The transaction that stores a run together with all that follows from it."""

from collections.abc import Callable, Sequence

from sqlalchemy import Connection

from monitor.detection import detector, standing
from monitor.detection.decisions import Decision, Source
from monitor.detection.state import BotState, SuiteState
from monitor.records.plays import Play
from monitor.records.runs import Run, RunKind, SuiteSummary
from monitor.runner.script import Script
from monitor.store import runs, suites
from monitor.watch.announcing import announce_failed_teardown, record_decision
from monitor.watch.plan import Plan, PlannedSuite

_SOURCES = {
    RunKind.SCHEDULED: Source.SCHEDULED,
    RunKind.RERUN: Source.RERUN,
    RunKind.MANUAL: Source.RERUN,
    RunKind.CALIBRATION: Source.CALIBRATION,
}

Deciding = Callable[[BotState, SuiteState, SuiteSummary], Decision]


def commit_run(
    db: Connection,
    plan: Plan,
    planned: PlannedSuite,
    run: Run,
    played: Sequence[tuple[Script, Play]],
    skipped: int,
) -> Decision:
    now, source = run.finished_at, _SOURCES[run.kind]
    assert now is not None
    # A play says nothing about a case that was edited or removed while it ran.
    plays = [play for script, play in played if planned.is_current(script)]
    run.reasons = {play.case: play.reason for play in plays}

    def observe(bot: BotState, state: SuiteState, summary: SuiteSummary) -> Decision:
        runs.add(db, run, plays)
        if run.due_at is not None:
            suites.set_progress(db, planned.key, finished_due=run.due_at)
        summary.add(run, plays)
        summary.skipped_runs += skipped
        for _, play in played:
            if play.teardown_error:
                announce_failed_teardown(db, plan, play.key, play.teardown_error, now)
        return detector.observe(bot, state, planned.watched, plan.installation, plays, source, now)

    return decide(db, plan, planned, observe, now)


def commit_rejudged(
    db: Connection, plan: Plan, planned: PlannedSuite, answers: dict[str, bool | None], now: float
) -> Decision:
    def observe(bot: BotState, state: SuiteState, _: SuiteSummary) -> Decision:
        return detector.observe_rejudged(bot, state, planned.watched, answers, now)

    return decide(db, plan, planned, observe, now)


def decide(
    db: Connection, plan: Plan, planned: PlannedSuite, deciding: Deciding, now: float
) -> Decision:
    """Lets the detector change its state, and stores that with the notifications that are due."""
    bot = suites.lock_bot(db, planned.suite.bot, BotState)
    state = suites.state(db, planned.key, SuiteState)
    summary = suites.summary(db, planned.key)
    decision = deciding(bot, state, summary)
    summary.keep_only(list(planned.scripts))
    _note_standing(summary, state)
    suites.save_bot(db, planned.suite.bot, bot)
    suites.save(db, planned.key, state, summary, decision.follow_ups.due_at)
    for witness in decision.witnesses:
        suites.set_progress(db, (planned.suite.bot, witness), follow_up_at=now)
    record_decision(db, plan, decision, now)
    return decision


def _note_standing(summary: SuiteSummary, state: SuiteState) -> None:
    summary.baseline = standing.suite_baseline(state)
    summary.cache_lifetime = standing.noticed_cache_lifetime(state)
    summary.kept_plays = sorted(standing.plays_to_keep(state))
    for name, stands in standing.case_standings(state).items():
        if case := summary.cases.get(name):
            case.baseline, case.flaky, case.suspect = (
                stands.baseline_rate,
                stands.flaky,
                stands.suspect,
            )
