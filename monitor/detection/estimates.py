"""What a suite can cost and how quickly it pages, for `validate`."""

from dataclasses import dataclass

from monitor.detection import evidence
from monitor.detection.baseline import MEMORY
from monitor.detection.state import Onset, Phase, Track
from monitor.detection.symptoms import WRONG
from monitor.detection.thresholds import thresholds
from monitor.detection.watched import Installation, WatchedSuite

DAY = 86400


@dataclass(frozen=True, slots=True)
class Estimate:
    scheduled_plays_per_day: int
    most_plays_per_day: int  # if every case used up its reruns after every run
    # At worst, from the break of a case that always passed to the page, without the time that
    # the conversations take. For the suite's slowest kind of case.
    seconds_to_page: float


def estimate(suite: WatchedSuite, installation: Installation) -> Estimate:
    settings, runs = suite.settings, DAY / suite.interval
    rerunnable = sum(settings.rerun and not case.side_effects for case in suite.cases)
    reruns = settings.max_reruns
    if suite.cache_lifetime:
        reruns = min(reruns, int(suite.interval / suite.cache_lifetime))
    allowed = {
        reruns if settings.rerun and not case.side_effects else 0
        for case in suite.cases
        if not case.critical
    }
    wait = _seconds_to_confirm(suite, installation, min(allowed)) if allowed else 0
    return Estimate(
        scheduled_plays_per_day=round(runs * len(suite.cases)),
        most_plays_per_day=round(runs * (len(suite.cases) + rerunnable * reruns)),
        seconds_to_page=suite.interval + wait,
    )


def _seconds_to_confirm(suite: WatchedSuite, installation: Installation, reruns: int) -> float:
    """Feed failures to a steady case, as early as the rules allow, until it is confirmed."""
    track = Track(plays=MEMORY)
    bars = thresholds(suite, installation.cases, MEMORY)
    ceiling = 1 - suite.settings.min_pass_rate
    at, next_run, left = 0.0, suite.interval, reruns
    while True:
        evidence.observe(track, WRONG, True, Onset(at), bars, suite, ceiling)
        assert track.excursion
        if track.excursion.phase is Phase.CONFIRMED:
            return at
        at = max(at + suite.cache_lifetime, track.excursion.fresh_from)
        if left and at < next_run:
            left -= 1
        else:
            at = max(next_run, -(-at // suite.interval) * suite.interval)
            next_run, left = at + suite.interval, reruns
