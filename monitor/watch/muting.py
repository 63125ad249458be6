"""What is paused or muted at one moment."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from monitor.alerts.maintenance import muting
from monitor.alerts.settings import AlertSettings
from monitor.records.controls import ControlKind, Scope
from monitor.records.incidents import Incident
from monitor.records.plays import CaseKey
from monitor.store import controls


class Hold(NamedTuple):
    until: float
    reason: str


def of_all(holds: Sequence[Hold | None]) -> Hold | None:
    """The one that ends first, if none is missing."""
    return min(filter(None, holds), default=None) if all(holds) else None


class Muting:
    def __init__(self, db: Connection, settings: AlertSettings, now: float) -> None:
        self.controls = controls.ending_after(db, now)
        self._settings = settings
        self._now = now
        self._windows: dict[tuple[str, str], Hold | None] = {}

    def case_pause(self, key: CaseKey) -> Hold | None:
        return self._hold(ControlKind.PAUSE, lambda scope: scope.covers(key))

    def suite_silence(self, bot: str, suite: str) -> Hold | None:
        silence = self._hold(ControlKind.SILENCE, lambda scope: scope.covers_suite(bot, suite))
        return silence or self.window(bot, suite)

    def case_silence(self, key: CaseKey, incident: str) -> Hold | None:
        silence = self._hold(ControlKind.SILENCE, lambda scope: scope.covers(key, incident))
        return silence or self.window(key.bot, key.suite)

    def incident_silence(self, incident: Incident) -> Hold | None:
        """An incident is muted only while all of its open cases are."""
        keys = [CaseKey(incident.bot, each.suite, each.case) for each in incident.open_cases]
        return of_all([self.case_silence(key, incident.id) for key in keys])

    def _hold(self, kind: ControlKind, applies: Callable[[Scope], bool]) -> Hold | None:
        fitting = (c for c in self.controls if c.kind is kind and applies(c.scope))
        return max((Hold(c.until, c.reason) for c in fitting), default=None)

    def window(self, bot: str, suite: str) -> Hold | None:
        if (bot, suite) not in self._windows:
            window = muting(self._settings.maintenance, bot, suite, self._now)
            self._windows[bot, suite] = Hold(window.until, window.reason) if window else None
        return self._windows[bot, suite]
