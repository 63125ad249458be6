"""Taking a case's present level as normal."""

from monitor.config.model import unknown
from monitor.detection import baseline, findings, spread
from monitor.detection.evidence import lowered
from monitor.detection.state import Count, Spread, SuiteState, Track
from monitor.detection.watched import WatchedSuite

_MOST_WEIGHT = 50  # plays; the new level is still refined by those that follow
_MARGIN = 0.3  # the level is an estimate, and may be somewhat too high
_LOWEST = 0.05  # a pass rate that is as good as 0


class NotAcceptable(Exception):
    """Says why, in words for the user."""


def accept(state: SuiteState, suite: WatchedSuite, names: list[str]) -> None:
    levels = {name: _levels(state, suite, name) for name in names}
    for name, (wrong, errors) in levels.items():
        case = state.cases[name]
        case.leak = case.judge_check = None
        for track, level in ((case.wrong, wrong), (case.errors, errors)):
            if level:
                _relearn(track, level.bad / level.plays, min(level.plays, _MOST_WEIGHT))
        state.release(name)
    others = [case for name, case in state.cases.items() if name not in levels]
    state.wrong_spread = _end_if_accepted(state.wrong_spread, [case.wrong for case in others])
    state.error_spread = _end_if_accepted(state.error_spread, [case.errors for case in others])


def _end_if_accepted(dropped: Spread | None, others: list[Track]) -> Spread | None:
    """A drop over the whole suite lowered the cases that it did not name as well."""
    if not (dropped and spread.confirmed(dropped)) or dropped.cases:
        return dropped
    for track in others:
        if track.plays and not track.confirmed:
            _relearn(track, lowered(track.bad / track.plays, spread.present_drop(dropped)))
    return None


def _levels(state: SuiteState, suite: WatchedSuite, name: str) -> tuple[Count | None, Count | None]:
    if name not in suite.by_name:
        raise NotAcceptable(unknown("case", name, suite.by_name))
    case = state.cases[name]
    if state.down.confirmed and name in state.down_cases:
        raise NotAcceptable(f"`{name}` ends in errors, which cannot be normal; use `silence`")
    wrong, errors = findings.wrong_evidence(state, name), findings.error_evidence(state, name)
    if not (wrong or errors or case.leak):
        raise NotAcceptable(f"`{name}` is in no regression, so there is nothing to accept")
    for track, found in ((case.wrong, wrong), (case.errors, errors)):
        if found and found[1].bad > (1 - _LOWEST) * found[1].plays:
            raise NotAcceptable(
                f"`{name}` is passing again; its incident will resolve by itself"
                if track.confirmed and track.confirmed.recovery
                else f"`{name}` hardly ever passes now, and 0% cannot be normal; "
                "fix the bot, or edit or remove the case"
            )
    return wrong[1] if wrong else None, errors[1] if errors else None


def _relearn(track: Track, rate: float, plays: float = _MOST_WEIGHT) -> None:
    track.bad, track.plays, track.limit, track.excursion = rate * plays, plays, 1.0, None
    track.accepted = lowered(rate, _MARGIN)
    baseline.forget_held(track)
