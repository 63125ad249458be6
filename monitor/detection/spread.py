"""Evidence of a drop too small to show in any one case, summed over a suite."""

from collections.abc import Sequence
from typing import NamedTuple

from monitor.detection import evidence
from monitor.detection.state import Count, Excursion, Onset, Phase, Spread, Track
from monitor.detection.symptoms import Symptom
from monitor.detection.thresholds import Thresholds
from monitor.detection.watched import WatchedSuite

LEAST_CASES = 3  # fewer are a matter for the cases' own evidence
_LEAST_AGE = 10
_ABRUPT = 15.0  # the evidence of one batch that a blip leaves


class Sample(NamedTuple):
    case: str
    at: float
    usual: float
    onset: Onset | None  # None for a good play


def takes_part(track: Track) -> bool:
    """A case under its own suspicion is left out, so that one break is no suite-wide drop."""
    return track.plays + track.held_plays >= _LEAST_AGE and (
        not track.excursion or track.excursion.phase is Phase.BUILDING
    )


def confirmed(spread: Spread | None) -> Spread | None:
    return spread if spread and spread.excursion.phase is Phase.CONFIRMED else None


def present_drop(spread: Spread | None) -> float:
    """The share of good plays that a confirmed drop takes away."""
    if not (spread := confirmed(spread)):
        return 0.0
    seen = spread.excursion.seen
    return min(max((seen.bad / seen.plays - spread.usual) / (1 - spread.usual), 0), 0.9)


def observe(
    spread: Spread | None,
    symptom: Symptom,
    samples: Sequence[Sample],
    bars: Thresholds,
    suite: WatchedSuite,
    now: float,
) -> Spread | None:
    """Weigh a batch. None if no evidence is left."""
    if spread:
        samples = [sample for sample in samples if sample.at >= spread.excursion.fresh_from]
    if not samples:
        return spread
    # The samples allow for the tolerance already, so less is left to test for.
    least = max(symptom.spread_drop - suite.settings.tolerance, symptom.spread_drop / 2)
    # The plays that raised the alarm overstate the drop, hence the half.
    drop = max(least, present_drop(spread) / 2)
    total = sum(evidence.gain(sample.onset is not None, sample.usual, drop) for sample in samples)
    if not spread and total <= 0:
        return None
    spread = spread or Spread(Excursion(Onset(samples[0].at)))
    excursion = spread.excursion
    batch = Count(sum(sample.onset is not None for sample in samples), len(samples))
    _count(spread, samples)
    if excursion.phase is Phase.CONFIRMED:
        well = evidence.settled(excursion, -total, batch, now, bars.recover, suite)
        return None if well else spread
    excursion.seen.add(batch.bad, batch.plays)
    excursion.abrupt |= total >= _ABRUPT
    if not evidence.advance(excursion, [total], now, bars, suite):
        return None
    if confirmed(spread):
        _keep_fallen(spread, {sample.case: sample.usual for sample in samples})
        if len(spread.cases) < LEAST_CASES:
            return None
    return spread


def _count(spread: Spread, samples: Sequence[Sample]) -> None:
    plays = spread.excursion.seen.plays
    for sample in samples:
        plays += 1
        spread.usual += (sample.usual - spread.usual) / plays
        spread.counts.setdefault(sample.case, Count()).add(sample.onset is not None)
        if sample.onset and not confirmed(spread):
            spread.cases.setdefault(sample.case, sample.onset)


def _keep_fallen(spread: Spread, usual: dict[str, float]) -> None:
    """Name no flaky case that failed only as often as it always does."""
    spread.cases = {
        name: onset
        for name, onset in spread.cases.items()
        if name in usual and spread.counts[name].bad > usual[name] * spread.counts[name].plays
    }
