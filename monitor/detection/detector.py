"""The detector's entry points. Pure: they change the states in place and are told the time.

Read both states, call one of these, and store the states and the `Decision` in one transaction.
"""

from collections.abc import Iterable, Mapping, Sequence

from monitor.detection import (
    acceptance,
    changes,
    incidents,
    judge_drift,
    outage,
    reruns,
    upkeep,
    weighing,
)
from monitor.detection.decisions import Decision, FollowUps, Source
from monitor.detection.findings import findings
from monitor.detection.state import BotState, SuiteState
from monitor.detection.watched import Installation, WatchedSuite
from monitor.records.incidents import ChangeEvent, Resolution
from monitor.records.outcomes import Outcome
from monitor.records.plays import Play


def observe(
    bot: BotState,
    state: SuiteState,
    suite: WatchedSuite,
    installation: Installation,
    plays: Sequence[Play],
    source: Source,
    now: float,
) -> Decision:
    """Take in a batch of one suite's plays, which ended at `now`.

    Edited and removed cases of this suite are noticed here, and due reminders are given.
    """
    plays = [play for play in plays if play.case in suite.by_name]
    upkeep.catch_up(bot, state, suite, now)
    weighing.weigh(bot, state, suite, installation, plays, source, now)
    decision = Decision(changes=changes.track(bot, state, suite, plays, source))
    decision.witnesses = outage.ask_around(bot, state, suite, installation)
    _conclude(bot, state, suite, decision, now)
    failed = {play.case for play in plays if play.outcome is not Outcome.PASS}
    incidents.remind(bot, suite, failed, decision, now)
    return decision


def observe_rejudged(
    bot: BotState,
    state: SuiteState,
    suite: WatchedSuite,
    still_good: Mapping[str, bool | None],
    now: float,
) -> Decision:
    """Take the answer to a `Rejudge`.

    For each play id: True if the judge still passes it, False if it now rejects it, None if it
    could not answer. Leave out a play that is no longer stored.
    """
    upkeep.catch_up(bot, state, suite, now)
    judge_drift.take_answers(state, suite, still_good, now)
    decision = Decision()
    _conclude(bot, state, suite, decision, now)
    return decision


def follow_ups(bot: BotState, state: SuiteState, suite: WatchedSuite) -> FollowUps:
    """What is pending for a suite, from the stored state alone. Changes nothing.

    Doing what it asks and observing the result, over and over, comes to an end.
    """
    return FollowUps(reruns.wanted(bot, state, suite), judge_drift.wanted(state))


def accept(
    bot: BotState,
    state: SuiteState,
    suite: WatchedSuite,
    cases: Iterable[str],
    now: float,
) -> Decision:
    """Take the present level of these cases as normal, and release them from their incidents.

    Raises `acceptance.NotAcceptable`, with a message for the user and nothing changed, for a
    case that is unknown, has not fallen, or never passes.
    """
    upkeep.catch_up(bot, state, suite, now)
    acceptance.accept(state, suite, list(cases))
    decision = Decision()
    _conclude(bot, state, suite, decision, now, Resolution.ACCEPTED)
    return decision


def reconcile(bot: BotState, suites: Iterable[WatchedSuite], now: float) -> Decision:
    """Close what is no longer configured as removed. Call it for every stored bot after a load.

    `suites` are all of this bot's suites: none, if the bot itself is gone. The caller deletes
    the `SuiteState` of a suite that is gone. The decision has no follow-ups.
    """
    decision = Decision()
    incidents.drop_removed(bot, {suite.name: suite for suite in suites}, decision, now)
    return decision


def note_change(bot: BotState, change: ChangeEvent) -> None:
    """Remember a change made known from outside, a `mark`, for alerts whose onset is near it."""
    changes.remember(bot, change)


def _conclude(
    bot: BotState,
    state: SuiteState,
    suite: WatchedSuite,
    decision: Decision,
    now: float,
    resolution: Resolution = Resolution.RECOVERED,
) -> None:
    found = findings(state)
    incidents.update(bot, suite, found, resolution, decision, now)
    decision.follow_ups = follow_ups(bot, state, suite)
