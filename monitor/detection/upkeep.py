"""Keeps a suite's state in step with its file, the clock and the bot's other suites."""

from monitor.detection import caching, outage
from monitor.detection.state import BotState, CaseState, SuiteState, Track
from monitor.detection.watched import WatchedSuite

_SKEW = 60  # seconds; a smaller step back is simply waited out


def catch_up(bot: BotState, state: SuiteState, suite: WatchedSuite, now: float) -> None:
    _follow_edits(state, suite)
    _follow_clock(state, suite, now)
    outage.forget_if_closed(bot, state, suite)
    caching.forget_old(state, suite, now)


def _follow_edits(state: SuiteState, suite: WatchedSuite) -> None:
    for watched in suite.cases:
        case = state.cases.get(watched.name)
        if not case:
            state.cases[watched.name] = CaseState(watched.fingerprint)
        elif case.fingerprint != watched.fingerprint:
            # It relearns what is normal, but stays in its incident until it passes.
            state.cases[watched.name] = CaseState(
                watched.fingerprint,
                wrong=Track(excursion=case.wrong.confirmed),
                errors=Track(excursion=case.errors.confirmed),
                undecided=case.undecided,
                undecided_reason=case.undecided_reason,
                leak=case.leak,
                judged_lately=case.judged_lately,
                judge_check=case.judge_check,
            )
    if len(state.cases) > len(suite.cases):
        for name in state.cases.keys() - suite.by_name.keys():
            del state.cases[name]
            state.release(name)


def _follow_clock(state: SuiteState, suite: WatchedSuite, now: float) -> None:
    """After the clock is set back, nothing may wait for a time that is now far off."""
    if now > state.played_at - _SKEW:
        return
    state.rejudge_at, state.repeats, state.cache_lifetime = now, [], 0.0
    excursions = [state.down.excursion]
    excursions += (each.excursion for each in (state.wrong_spread, state.error_spread) if each)
    for case in state.cases.values():
        case.answer = None
        excursions += (each.excursion for each in (case.wrong, case.errors, case.undecided) if each)
    for excursion in filter(None, excursions):
        excursion.fresh_from = min(excursion.fresh_from, now + suite.settings.confirm_for)
        excursion.bad_at = min(excursion.bad_at, now)
