"""Notices when a suite's replies become much slower or quicker, longer or shorter."""

from collections.abc import Sequence
from math import exp, log
from statistics import median

from monitor.detection.state import Level, Shift

_LEAST_AGE, _MEMORY = 4, 50
_FAR = log(1.8)


def follow(shift: Shift, measured: Sequence[tuple[Level, float]], at: float) -> float | None:
    """Takes one run's measures. Returns the factor by which they have moved, once that lasts."""
    gaps = [log(size) - level.mean for level, size in measured if level.plays >= _LEAST_AGE]
    gap = median(gaps) if gaps else 0.0
    if abs(gap) < _FAR or gap * shift.total < 0:
        shift.runs, shift.total = 0, 0.0
        for level, size in measured:
            level.plays = min(level.plays + 1, _MEMORY)
            level.mean += (log(size) - level.mean) / level.plays
        return None
    if not shift.runs:
        shift.since = at
    shift.runs += 1
    shift.total += gap
    # The middle of few cases is noisy, and needs more runs.
    if shift.runs < (3 if len(gaps) >= 3 else 6):
        return None
    moved = shift.total / shift.runs
    shift.runs, shift.total = 0, 0.0
    for level, _ in measured:
        level.mean += moved
    return exp(moved)
