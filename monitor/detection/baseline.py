"""What is normal: learned from scheduled plays, and never from a fault."""

from math import sqrt

from monitor.detection.state import CaseState, Count, Track
from monitor.detection.symptoms import Symptom
from monitor.detection.watched import WatchedSuite

MEMORY = 4000  # plays; beyond this the older half is forgotten
# At these ages the rate is capped for good, which stops a slow slide from being learned.
_ANCHORS = (75, 150, 300)
_SLACK = 1.5  # healthy failure rates wander


def ceiling(suite: WatchedSuite, case: str) -> float:
    return 1 - (suite.by_name[case].min_pass_rate or suite.settings.min_pass_rate)


def cautious_rate(track: Track, symptom: Symptom, most: float, seen: Count) -> float:
    """The highest rate that could be normal, if the plays `seen` lately were normal too."""
    learned = max(min((track.bad + 1) / (track.plays + 1), track.limit), symptom.floor)
    with_seen = min((track.bad + seen.bad + 1) / (track.plays + seen.plays + 1), track.limit)
    slack = 1 + (_SLACK - 1) * min(track.plays / _ANCHORS[0], 1)
    return _within(max(learned * slack, with_seen), track, symptom, most)


def plain_rate(track: Track, symptom: Symptom, most: float) -> float:
    """The rate with no allowance for wandering, which would hide a small drop."""
    rate = (track.bad + track.held_bad + 1) / (track.plays + track.held_plays + 1)
    return _within(min(rate, track.limit), track, symptom, most)


def hopeful_rate(track: Track, symptom: Symptom, most: float) -> float:
    """The rate to expect after a recovery: low, unless the baseline shows otherwise."""
    return _within((track.bad + 0.25) / (track.plays + 5), track, symptom, most)


def _within(rate: float, track: Track, symptom: Symptom, most: float) -> float:
    return max(min(rate, max(min(symptom.ceiling, most), track.accepted)), symptom.floor)


def learn(track: Track, most: float) -> None:
    """Move the held plays into the baseline."""
    add(track, track.held_bad, track.held_plays, most)
    track.held_bad = track.held_plays = 0


def add(track: Track, bad: int, plays: int, most: float) -> None:
    before = track.plays
    track.plays += plays
    if bad:
        track.bad = min(track.bad + bad, max(most, track.accepted) * track.plays)
    if before < _ANCHORS[-1]:
        if any(before < age <= track.plays for age in _ANCHORS):
            track.limit = min(track.limit, _upper_bound(track))
    elif track.plays >= MEMORY:
        # A case that has got much better is held to its new level.
        track.limit = min(track.limit, 2 * _upper_bound(track))
        track.bad, track.plays = track.bad / 2, track.plays / 2


def note_undecided(track: Track, recovered: bool) -> float:
    """Learn how often the judge hiccups. Returns the most of that which is normal.

    A stretch of undecided plays counts once, when it ends, so a dead judge is never learned.
    """
    track.bad, track.plays = track.bad + recovered, track.plays + 1
    if track.plays >= MEMORY:
        track.bad, track.plays = track.bad / 2, track.plays / 2
    return 2 * track.bad / (track.plays + 20)


def forget_held(track: Track) -> None:
    track.held_bad = track.held_plays = 0


def usual_pass_rate(case: CaseState) -> float | None:
    if not case.wrong.plays:
        return None
    return (1 - _learned(case.wrong)) * (1 - _learned(case.errors))


def _learned(track: Track) -> float:
    return min(track.bad / track.plays, track.limit) if track.plays else 0.0


def _upper_bound(track: Track) -> float:
    return (track.bad + 1 + 3 * sqrt(track.bad + 1)) / track.plays
