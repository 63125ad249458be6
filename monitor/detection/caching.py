"""Tells fresh answers from cached copies, which are no evidence however often they are seen."""

from statistics import median
from zlib import crc32

from monitor.detection.state import Answer, CaseState, Repeat, SuiteState
from monitor.detection.watched import WatchedSuite
from monitor.records.outcomes import Reason
from monitor.records.plays import Play

_LONGEST_LIFETIME = 3600  # that is noticed; an answer that lasts longer is taken to be scripted
_REPEATS_KEPT = 24
_SLOW, _QUICKER = 0.25, 4  # a copy comes this many times quicker than an original this slow


def is_fresh(state: SuiteState, suite: WatchedSuite, case: CaseState, play: Play) -> bool:
    """Whether a play that the bot answered says anything new. Remembers the answer."""
    digest, latency, at = int(play.reason is Reason.OK), 0.0, play.started_at
    for reply in play.replies():
        digest = crc32(reply.text.encode(errors="replace"), digest)
        latency += reply.latency
    answer = case.answer
    if not answer:
        case.answer = Answer(digest, play.reason is Reason.OK, latency, at, at, at)
        return True
    if digest == answer.digest:
        answer.last_at = at
        answer.copied = answer.latency >= _SLOW and latency * _QUICKER < answer.latency
        if answer.copied and at - answer.counted_at < _LONGEST_LIFETIME:
            return False
        if at < fresh_from(state, suite, case):
            return False
        # Following the latency down, so that one slow answer makes no copies of all later ones.
        answer.latency = min(answer.latency, latency) if answer.copied else latency
        answer.counted_at = at
        return True
    # A scripted answer that turns wrong has not expired.
    if play.reason is Reason.OK or not answer.passed:
        _note_repeat(
            state, suite, Repeat(at, answer.last_at - answer.first_at, at - answer.first_at)
        )
    fresh = at >= answer.counted_at + suite.cache_lifetime
    counted_at = at if fresh else answer.counted_at
    case.answer = Answer(digest, play.reason is Reason.OK, latency, at, at, counted_at)
    return fresh


def fresh_from(state: SuiteState, suite: WatchedSuite, case: CaseState) -> float:
    """When playing the case again can give a fresh answer."""
    lifetime = suite.cache_lifetime or state.cache_lifetime
    return case.answer.counted_at + lifetime if case.answer and lifetime else 0.0


def forget_old(state: SuiteState, suite: WatchedSuite, now: float) -> None:
    if state.repeats and now - state.repeats[0].at > max(86400, 100 * suite.interval):
        del state.repeats[0]
        state.cache_lifetime = _lifetime(state.repeats)


def _note_repeat(state: SuiteState, suite: WatchedSuite, repeat: Repeat) -> None:
    if repeat.held > _LONGEST_LIFETIME:
        return
    if not repeat.held and repeat.gone > (state.cache_lifetime or _LONGEST_LIFETIME):
        return  # not asked again in time to tell
    # One fault that ends in many cases at once is one observation.
    previous = state.repeats[-1] if state.repeats else None
    moment = min(repeat.gone, suite.interval) / 2
    if previous and bool(previous.held) == bool(repeat.held) and repeat.at < previous.at + moment:
        return
    state.repeats = [*state.repeats[1 - _REPEATS_KEPT :], repeat]
    state.cache_lifetime = _lifetime(state.repeats)


def _lifetime(repeats: list[Repeat]) -> float:
    """A cache holds every answer for about the same time; chance does not."""
    held = [repeat for repeat in repeats if repeat.held]
    if not held:
        return 0.0
    typical = median(repeat.held for repeat in held)
    too_short = sum(repeat.gone <= 1.1 * typical for repeat in repeats)
    if len(held) < 2 + 5 * too_short:
        return 0.0
    return min(median(repeat.gone for repeat in held), _LONGEST_LIFETIME)
