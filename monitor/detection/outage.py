"""Whether a bot is down. Weighed a batch at a time, so that a few probes can settle it."""

from collections.abc import Sequence

from monitor.detection import baseline, evidence, witnesses
from monitor.detection.grouping import fell_with
from monitor.detection.state import BotState, Count, Onset, Phase, SuiteState, Track
from monitor.detection.symptoms import DOWN
from monitor.detection.thresholds import thresholds
from monitor.detection.watched import Installation, WatchedSuite
from monitor.records.incidents import Incident, IncidentKind
from monitor.records.outcomes import Outcome
from monitor.records.plays import Play

PROBES = 3


def looks_down(state: SuiteState) -> bool:
    """While this holds, errors say nothing about single cases."""
    excursion = state.down.excursion
    return excursion is not None and (excursion.last_bad or excursion.phase is Phase.CONFIRMED)


def open_outages(bot: BotState) -> list[Incident]:
    return [incident for incident in bot.incidents if incident.kind is IncidentKind.OUTAGE]


def is_known(bot: BotState, state: SuiteState, suite: WatchedSuite) -> bool:
    """Whether errors in this suite would be part of an outage that has paged already."""
    onset = Onset(state.played_at, state.answered_at)
    return any(fell_with(outage, onset, suite) for outage in open_outages(bot))


def ask_around(
    bot: BotState, state: SuiteState, suite: WatchedSuite, installation: Installation
) -> list[str]:
    """The other suites that are to be probed before this one's errors page."""
    excursion = state.down.excursion
    if excursion and excursion.phase is Phase.CONFIRMING and excursion.last_bad:
        return witnesses.ask(bot, suite, installation)
    return []


def observe(
    bot: BotState,
    state: SuiteState,
    suite: WatchedSuite,
    installation: Installation,
    plays: Sequence[Play],
    scheduled: bool,
    now: float,
) -> None:
    """Weigh a scheduled run, or the probes among a batch of reruns."""
    down = state.down
    plays = [
        play
        for play in plays
        if play.outcome is not Outcome.INCONCLUSIVE and not state.cases[play.case].errors.confirmed
    ]
    if not plays:
        return
    errors = sum(play.outcome is Outcome.ERROR for play in plays)
    at = min(play.started_at for play in plays)
    bad = witnesses.note(bot, suite, errors / len(plays), at, now).erring
    if scheduled:
        down.held_bad += bad
        down.held_plays += 1
    was_confirmed = down.confirmed
    bars = thresholds(suite, installation.suites, down.plays)
    evidence.observe(down, DOWN, bad, Onset(at, state.answered_at), bars, suite)
    if not bad:
        state.answered_at = at
    if not down.excursion:
        state.down_cases, state.down_counts = {}, {}
        baseline.learn(down, DOWN.ceiling)
        return
    onset = down.excursion.onset
    if bad:
        _add_erroring(state, onset)
    if bad or not was_confirmed:  # the plays of a recovery are no part of it
        for play in plays:
            state.down_counts.setdefault(play.case, Count()).add(play.outcome is not Outcome.PASS)
    if was_confirmed:
        return
    if bad and any(fell_with(outage, onset, suite) for outage in open_outages(bot)):
        evidence.confirm(down.excursion, at)
        state.outage = True
    elif down.confirmed:
        state.outage = witnesses.is_bot_wide(bot, suite, installation)
    if down.confirmed:
        _drop_error_suspicions(state)


def forget_if_closed(bot: BotState, state: SuiteState, suite: WatchedSuite) -> None:
    """An outage can end on the word of other suites, while this one waits for its next run."""
    if not (state.outage and state.down.confirmed):
        return
    if not any(case.suite == suite.name for each in open_outages(bot) for case in each.open_cases):
        state.down = Track(state.down.bad, state.down.plays)
        state.down_cases, state.down_counts = {}, {}


def _add_erroring(state: SuiteState, onset: Onset) -> None:
    for name, case in state.cases.items():
        if case.error_play and name not in state.down_cases and not case.errors.confirmed:
            last_good = case.good_plays[-1] if case.good_plays else None
            state.down_cases[name] = Onset(onset.since, onset.good_at, case.error_play, last_good)


def _drop_error_suspicions(state: SuiteState) -> None:
    if state.error_spread and state.error_spread.excursion.phase is not Phase.CONFIRMED:
        state.error_spread = None
    for case in state.cases.values():
        if not case.errors.confirmed:
            case.errors.excursion = None
            baseline.forget_held(case.errors)
