"""Tells fresh answers from cached copies, which are no evidence however often they are seen."""

from statistics import median
from zlib import crc32

from monitor.detection.state import Answer, CaseState, Repeat, SuiteState
from monitor.detection.watched import WatchedSuite
from monitor.records.outcomes import Reason
from monitor.records.plays import Play

_LONGEST_LIFETIME = 3600  # that is noticed; an answer that lasts longer is taken to be scripted
_KEPT, _LEAST_REPEATS = 12, 3
_SLOW, _QUICKER = 0.5, 4  # a copy comes this many times quicker than an original this slow
_PATIENCE = 15  # times `confirm_for`; a scripted bot that was slow once must not look cached long


def is_fresh(state: SuiteState, suite: WatchedSuite, case: CaseState, play: Play) -> bool:
    """Whether a play that the bot answered says anything new. Remembers the answer."""
    passed, at = play.reason is Reason.OK, play.started_at
    digest, release, latency = int(passed), 0, 0.0
    for turn in play.turns:
        for reply in (exchange.reply for exchange in turn.exchanges if exchange.reply):
            digest = crc32(reply.text.encode(errors="replace"), digest)
            release = crc32(ascii((reply.model, reply.version)).encode(), release)
            latency += reply.latency
    answer = case.answer
    if answer and digest == answer.digest:
        answer.last_at = at
        quick = answer.latency >= _SLOW and latency * _QUICKER < answer.latency
        answer.copied = quick and at < answer.counted_at + _PATIENCE * suite.settings.confirm_for
        lifetime = suite.cache_lifetime or state.cache_lifetime
        if answer.copied or abs(at - answer.counted_at) < lifetime:
            return False
        answer.latency, answer.counted_at = latency, at
        return True
    # A scripted answer that turns wrong, or that a release rewords, has not expired.
    if answer and (passed or not answer.passed) and release == answer.release:
        held, gone = answer.last_at - answer.first_at, min(at - answer.first_at, _LONGEST_LIFETIME)
        _note(state, suite, Repeat(at, held, gone, "" if answer.passed else play.case))
    fresh = not answer or abs(at - answer.counted_at) >= suite.cache_lifetime
    counted_at = answer.counted_at if answer and not fresh else at
    case.answer = Answer(digest, release, passed, latency, at, at, counted_at)
    return fresh


def fresh_from(state: SuiteState, suite: WatchedSuite, case: CaseState) -> float:
    """From when it is worth playing the case again."""
    if not (answer := case.answer):
        return 0.0
    if answer.copied:
        return answer.last_at + max(suite.interval, suite.settings.confirm_for)
    # One early rerun keeps testing a lifetime that was only noticed.
    noticed = state.cache_lifetime if answer.last_at > answer.first_at or answer.passed else 0
    lifetime = suite.cache_lifetime or noticed
    return answer.counted_at + lifetime if lifetime else 0.0


def forget_old(state: SuiteState, suite: WatchedSuite, now: float) -> None:
    if state.repeats and now - state.repeats[0].at > max(86400, 100 * suite.interval):
        del state.repeats[0]
        state.cache_lifetime = _lifetime(state.repeats)


def _note(state: SuiteState, suite: WatchedSuite, repeat: Repeat) -> None:
    # An answer that was not asked for again in time tells nothing.
    if (repeat.held or 2 * repeat.gone) > _LONGEST_LIFETIME:
        return
    alike = [each for each in state.repeats if bool(each.held) == bool(repeat.held)]
    # One fault that ends in many cases at once is one observation.
    if alike and repeat.at < alike[-1].at + suite.interval / 2:
        return
    if len(alike) >= _KEPT:
        state.repeats.remove(alike[0])
    state.repeats.append(repeat)
    state.cache_lifetime = _lifetime(state.repeats)


def _lifetime(repeats: list[Repeat]) -> float:
    """A cache holds every answer for about the same time; chance and faults do not."""
    held = [repeat for repeat in repeats if repeat.held]
    if not held:
        return 0.0
    lifetime = median(repeat.gone for repeat in held)
    regular = [repeat for repeat in held if lifetime / 1.6 <= repeat.gone <= lifetime * 1.6]
    too_short = sum(repeat.gone < lifetime / 1.6 for repeat in repeats)
    failed = {repeat.failed_case for repeat in regular}
    one_recurring_fault = len(failed) == 1 and "" not in failed
    if one_recurring_fault or len(regular) < _LEAST_REPEATS + 3 * too_short:
        return 0.0
    return lifetime
