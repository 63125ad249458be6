"""The life of one suspicion: it builds, is confirmed or dismissed by fresh plays, and recovers."""

from collections.abc import Sequence
from math import log

from monitor.detection import baseline
from monitor.detection.state import Count, Excursion, Onset, Phase, Track
from monitor.detection.symptoms import Symptom
from monitor.detection.thresholds import Thresholds
from monitor.detection.watched import WatchedSuite

_PRESENT = 200  # the most plays behind a present rate


def gain(bad: bool, usual: float, drop: float) -> float:
    """How much one play speaks for a fault that takes away `drop` of the good plays."""
    return log(1 + drop * (1 - usual) / usual) if bad else log(1 - drop)


def lowered(usual: float, drop: float) -> float:
    """The rate of bad plays once `drop` of the good ones are lost."""
    return usual + drop * (1 - usual)


def observe(
    track: Track,
    symptom: Symptom,
    bad: bool,
    onset: Onset,
    bars: Thresholds,
    suite: WatchedSuite,
    ceiling: float = 1.0,
    allowance: float = 0.0,
) -> None:
    """Weigh a play that began at `onset.since`. `allowance` is a drop not held against it."""
    if not (bad or track.excursion):
        return
    at = onset.since
    excursion = track.excursion = track.excursion or Excursion(onset)
    excursion.last_bad = bad
    if excursion.phase is Phase.CONFIRMED:
        usual = lowered(baseline.hopeful_rate(track, symptom, ceiling), allowance)
        if _recovers(excursion, bad, at, usual, bars, suite):
            track.excursion, track.last_fault_at = None, excursion.bad_at
            baseline.forget_held(track)
        return
    usual = lowered(baseline.cautious_rate(track, symptom, ceiling, excursion.seen), allowance)
    excursion.seen.add(bad)
    gains = [gain(bad, usual, drop) for drop in symptom.drops]
    if not advance(excursion, gains, at, bars, suite):
        track.excursion = None
        if excursion.abrupt:
            baseline.forget_held(track)
    elif excursion.phase is Phase.CONFIRMING and not excursion.abrupt:
        # One failure can raise a suspicion. Were it not learned, the baseline could only improve.
        excursion.abrupt = excursion.seen.bad == excursion.seen.plays > 1
    if track.confirmed and track.last_fault_at:
        lull = excursion.onset.since - track.last_fault_at
        excursion.longest_lull = lull if lull <= suite.longest_lull else 0


def advance(
    excursion: Excursion, gains: Sequence[float], at: float, bars: Thresholds, suite: WatchedSuite
) -> bool:
    """Add evidence to an unconfirmed excursion. False if nothing is left of it."""
    if at < excursion.fresh_from:
        return True
    before = excursion.scores or [0.0] * len(gains)
    scores = [score + more for score, more in zip(before, gains, strict=True)]
    best = max(scores)
    if excursion.phase is Phase.CONFIRMING:
        excursion.scores = scores
        if best >= bars.confirm:
            confirm(excursion, at)
        return best > bars.dismiss
    excursion.scores = [max(score, 0.0) for score in scores]
    if best >= bars.suspect:
        excursion.phase, excursion.scores = Phase.CONFIRMING, []
        excursion.fresh_from = at + suite.settings.confirm_for
    return best > 0


def confirm(excursion: Excursion, at: float) -> None:
    excursion.phase, excursion.bad_at = Phase.CONFIRMED, at


def settled(
    excursion: Excursion, more: float, plays: Count, at: float, bar: float, suite: WatchedSuite
) -> bool:
    """Add evidence of recovery to a confirmed excursion. True once it is enough, and has lasted."""
    excursion.recovery = min(max(excursion.recovery + more, 0.0), bar)
    excursion.recovering.add(plays.bad, plays.plays)
    if not excursion.recovery:
        excursion.seen.add(excursion.recovering.bad, excursion.recovering.plays)
        excursion.recovering = Count()
        excursion.longest_lull = max(excursion.longest_lull, at - excursion.bad_at)
        excursion.bad_at = at
    wait = min(1.5 * excursion.longest_lull, suite.longest_lull)
    return excursion.recovery >= bar and at - excursion.bad_at >= max(wait, suite.settle_time)


def _recovers(
    excursion: Excursion, bad: bool, at: float, usual: float, bars: Thresholds, suite: WatchedSuite
) -> bool:
    seen = excursion.seen
    if seen.plays >= _PRESENT:
        seen.bad, seen.plays = seen.bad / 2, seen.plays / 2
    # The bounds keep one pass from proving much, and a mild fault from never closing.
    faulty = max(min((seen.bad + 1) / (seen.plays + 2), 0.9), lowered(usual, 0.15))
    more = log(usual / faulty) if bad else log((1 - usual) / (1 - faulty))
    if bad and usual * suite.settle_time / suite.interval < 0.3:
        more = -bars.recover  # when well, this case gets through that time without a failure
    return settled(excursion, more, Count(bad, 1), at, bars.recover, suite)
