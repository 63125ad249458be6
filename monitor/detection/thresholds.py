"""How much evidence it takes, from the budget of false pages.

Evidence is a log-likelihood ratio, and a healthy case reaches a level of h with a probability
of at most exp(-h). So the level is the logarithm of the chances that there are in a month,
divided by the false pages allowed for them.
"""

from math import exp, log
from typing import NamedTuple

from monitor.detection.watched import WatchedSuite

MONTH = 30 * 86400
_LEAST = 3.0
# Short faults that hit every play. Each raises a suspicion, which the budget must allow for.
_BLIPS_PER_MONTH, _BLIP_SECONDS = 60, 60
# A young baseline gives little evidence a play, but has also had few chances to be wrong.
# Where more evidence takes only a few more reruns, less of the budget is spent on that youth.
_CHANCES_PER_PLAY, _CHANCES_WITH_RERUNS = 10, 60


class Thresholds(NamedTuple):
    suspect: float
    confirm: float
    recover: float
    dismiss: float = -2.5


def thresholds(suite: WatchedSuite, sharers: int, age: float, reruns: bool = False) -> Thresholds:
    """For one of `sharers` tests that share half the budget, with a baseline of `age` plays."""
    runs = MONTH / suite.interval
    chances = min(runs, (_CHANCES_WITH_RERUNS if reruns else _CHANCES_PER_PLAY) * (age + 5))
    total = log(chances * max(sharers, 1) / (suite.settings.false_pages_per_month / 2))
    suspect = max(_LEAST, total / 2)
    in_blip = _BLIPS_PER_MONTH * min(suite.interval, _BLIP_SECONDS) / MONTH
    return Thresholds(
        suspect=suspect,
        confirm=max(_LEAST, total + log(exp(-suspect) + in_blip)),
        recover=min(max(_LEAST, log(runs)), 7.5),
    )
