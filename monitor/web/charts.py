"""A suite's scheduled plays over time, as bars."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from monitor.records.incidents import ChangeEvent
from monitor.store import history
from monitor.store.history import Tally
from monitor.watch.overview import SuiteStanding

_BARS = 48
_RUNS_SHOWN = 288  # by default; a day of the usual schedule
_THINNEST = 4  # percent of a bar's height, so that one failure among thousands is still seen


@dataclass(frozen=True, slots=True)
class Chart:
    """Bars are 1 wide and 100 high."""

    start: float
    step: float  # the seconds in a bar
    bars: int
    tallies: dict[int, Tally]
    changes: list[ChangeEvent]

    @property
    def span(self) -> float:
        return self.bars * self.step

    def x(self, at: float) -> float:
        return round((at - self.start) / self.step, 2)

    def marks(self) -> list[ChangeEvent]:
        """The first change within each bar; `changes` has the latest first."""
        return list({int(self.x(change.at)): change for change in self.changes}.values())

    def outlines(self) -> dict[str, str]:
        """An SVG path for each outcome. Passes are at the bottom, so their top is the rate."""
        paths: dict[str, list[str]] = {"pass": [], "fail": [], "inconclusive": []}
        for number, tally in self.tallies.items():
            shares = [n and max(_THINNEST, 100 * n / sum(tally)) for n in tally]
            floor = 100.0
            for path, share in zip(paths.values(), shares, strict=True):
                if share:
                    height = 100 * share / sum(shares)
                    path.append(f"M{number}.1 {floor:.0f}h.8V{abs(floor - height):.0f}h-.8z")
                    floor -= height
        return {outcome: "".join(path) for outcome, path in paths.items() if path}


def chart(
    db: Connection,
    suite: SuiteStanding,
    interval: float,
    changes: Sequence[ChangeEvent],
    now: float,
    span: float | None = None,
) -> Chart:
    """A bar is never shorter than the schedule's interval, so a gap means that nothing ran."""
    if span:
        step = max(interval, span / _BARS)
        bars = math.ceil(span / step)
    else:
        runs_a_bar = math.ceil(min(max(1, suite.summary.runs), _RUNS_SHOWN) / _BARS)
        step, bars = interval * runs_a_bar, _BARS
    start = (math.floor(now / step) + 1 - bars) * step
    tallies = history.tallies(db, (suite.bot, suite.name), start, step)
    own = [
        change
        for change in changes
        if change.at >= start and change.bot == suite.bot and change.suite in (None, suite.name)
    ]
    shown = {number: tally for number, tally in tallies.items() if 0 <= number < bars}
    return Chart(start, step, bars, shown, own)
