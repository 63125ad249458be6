"""The ways in which plays can go wrong. Each is weighed by itself, with the same method."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Symptom:
    # The faults that are tested for, as the share of good plays that each takes away. The last
    # is a plain break.
    drops: tuple[float, ...]
    # The usual rate of the symptom is taken to lie between these.
    floor: float
    ceiling: float
    spread_drop: float = 0.0  # the fault that is tested for over a whole suite


WRONG = Symptom((0.3, 0.97), floor=0.005, ceiling=1.0, spread_drop=0.04)
# Any network loses a request now and then.
ERRORS = Symptom((0.3, 0.97), floor=0.02, ceiling=0.25, spread_drop=0.15)
DOWN = Symptom((0.5, 0.97), floor=0.02, ceiling=0.25)
UNDECIDED = Symptom((0.6, 0.97), floor=0.03, ceiling=0.5)
