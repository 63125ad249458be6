"""What a suite can cost and how quickly it pages, for `validate`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, cycle
from math import ceil

from monitor.detection import baseline, evidence
from monitor.detection.state import Onset, Track
from monitor.detection.symptoms import ERRORS, WRONG, Symptom
from monitor.detection.thresholds import thresholds
from monitor.detection.watched import Installation, WatchedSuite

DAY = 86400
_ESTABLISHED = (100, baseline.MEMORY)  # plays
_EARLY = 1 - 1e-9  # a run may start a moment too soon to count after a wait of whole intervals


@dataclass(frozen=True, slots=True)
class Estimate:
    """Counts are for the busiest day. Times leave out what the conversations themselves take."""

    scheduled_plays_per_day: int
    most_plays_per_day: int  # if every case used up its reruns after every run
    # At worst, from the break of a case that always passed to the page, for the slowest case.
    seconds_to_page: float
    seconds_to_page_while_new: float  # in its first 100 runs


def estimate(suite: WatchedSuite, installation: Installation) -> Estimate:
    runs = runs_per_day(suite)
    reruns = suite.settings.max_reruns * sum(map(suite.reruns, suite.by_name))
    longest = suite.gaps.index(max(suite.gaps))
    gaps = suite.gaps[longest:] + suite.gaps[:longest]
    kinds = {(c.side_effects, c.min_pass_rate): c.name for c in suite.cases if not c.critical}

    def slowest(*ages: int) -> float:
        times = (
            _seconds_to_page(suite, installation, case, symptom, age, gaps)
            for case in kinds.values()
            for symptom in (WRONG, ERRORS)
            for age in ages
        )
        return max(times, default=gaps[0] + suite.cache_lifetime)

    established = slowest(*_ESTABLISHED)
    return Estimate(
        scheduled_plays_per_day=runs * len(suite.cases),
        most_plays_per_day=runs * (len(suite.cases) + reruns),
        seconds_to_page=established,
        seconds_to_page_while_new=max(established, slowest(0, 3)),
    )


def runs_per_day(suite: WatchedSuite) -> int:
    """On the busiest day."""
    if len(gaps := suite.gaps) == 1:
        return ceil(DAY / gaps[0])
    dues, first, most = list(accumulate([*gaps, *gaps])), 0, 0
    for last, due in enumerate(dues):
        while dues[first] <= due - DAY:
            first += 1
        most = max(most, last - first + 1)
    return most


def _seconds_to_page(
    suite: WatchedSuite,
    installation: Installation,
    case: str,
    symptom: Symptom,
    age: int,
    gaps: Sequence[float],
) -> float:
    """Feed failures to a case that passed `age` times, until they are confirmed."""
    track, ceiling = Track(), baseline.ceiling(suite, case)
    baseline.add(track, 0, age, ceiling)
    bars = thresholds(suite, installation.cases, age, suite.reruns(case))
    reruns = suite.settings.max_reruns * suite.reruns(case)
    for at in _counted_plays(track, gaps, reruns, suite.cache_lifetime * (symptom is WRONG)):
        evidence.observe(track, symptom, True, Onset(at), bars, suite, ceiling)
        if track.confirmed:
            break
    return round(at, 1)


def _counted_plays(
    track: Track, gaps: Sequence[float], reruns: int, cache_lifetime: float
) -> Iterator[float]:
    """When the case is played afresh, after a last good play at time 0."""
    at = 0.0
    for due in accumulate(gap * _EARLY for gap in cycle(gaps)):
        for _ in range(reruns):
            excursion = track.excursion
            if not excursion or (rerun_at := max(at + cache_lifetime, excursion.fresh_from)) >= due:
                break
            yield (at := rerun_at)
        if due >= at + cache_lifetime:
            yield (at := due)
