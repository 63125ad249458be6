"""What people do to the monitor, from the command line or the page. Each is one transaction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from monitor.config.model import unknown
from monitor.config.secrets import scrub
from monitor.detection import detector
from monitor.detection.acceptance import NotAcceptable
from monitor.detection.decisions import Decision
from monitor.detection.state import BotState, SuiteState
from monitor.project.settings import Settings
from monitor.records.controls import Control, ControlKind, Scope
from monitor.records.incidents import ChangeEvent, ChangeKind
from monitor.records.plays import CaseKey
from monitor.records.runs import SuiteSummary
from monitor.records.text import one_line
from monitor.runner.variables import new_id
from monitor.store import controls, incidents, suites
from monitor.watch.announcing import record_changes
from monitor.watch.committing import decide
from monitor.watch.plan import Plan, PlannedSuite

MAX_REASON = 500


class RefusedError(Exception):
    """Nothing was changed. The message tells the user why."""


@dataclass(frozen=True, slots=True)
class Act:
    """Who does it, why and when."""

    author: str
    reason: str
    at: float

    def stated_reason(self) -> str:
        if not self.reason.strip():
            raise RefusedError("give a reason; it is shown to whoever looks next")
        return one_line(scrub(self.reason), MAX_REASON)


def hold(db: Connection, kind: ControlKind, scope: Scope, seconds: float, act: Act) -> Control:
    """Start a silence or a pause."""
    if seconds <= 0:
        raise RefusedError(f"a {kind} needs a duration, such as 2h")
    known = [CaseKey(*key, case) for key, (_, s) in suites.watched(db).items() for case in s.cases]
    _check_scope(db, scope, known)
    until = act.at + seconds
    control = Control(new_id(), kind, scope, act.at, until, act.stated_reason(), act.author)
    controls.save(db, control)
    return control


def resume(
    db: Connection, kind: ControlKind, scope: Scope, ids: Sequence[str], act: Act
) -> list[Control]:
    """End the silences and pauses with these ids, or else those of a kind within the scope."""
    active = controls.ending_after(db, act.at)
    for stranger in set(ids).difference(control.id for control in active):
        raise RefusedError(f"no silence or pause `{one_line(stranger)}` is in force")
    ended = [c for c in active if c.id in ids]
    ended = ended or [c for c in active if c.kind is kind and scope.contains(c.scope)]
    if not ended:
        others = "".join(f"; {c.id} is a {c.kind} of {c.scope}" for c in active)
        raise RefusedError(f"no {kind} of {scope} is in force{others}")
    for control in ended:
        control.until = act.at
        control.ended = f"by {act.author}: {one_line(scrub(act.reason), MAX_REASON)}".rstrip(": ")
        controls.save(db, control)
    return ended


def accept(db: Connection, plan: Plan, scope: Scope, act: Act) -> list[CaseKey]:
    """Take the present level of the scope's cases that are in an open incident as normal."""
    reason = act.stated_reason()
    _check_scope(db, scope, [script.key for script in plan.project.scripts])
    fallen = sorted(set(_in_incidents(db, scope)))
    if not fallen:
        raise RefusedError(f"no open incident holds {scope}")
    for key, planned in sorted(plan.suites.items()):
        if names := [case.case for case in fallen if case[:2] == key]:
            _accept(db, plan, planned, names, act.at)
    controls.save(
        db, Control(new_id(), ControlKind.ACCEPT, scope, act.at, act.at, reason, act.author)
    )
    return fallen


def mark(db: Connection, settings: Settings, bots: Sequence[str], act: Act) -> list[ChangeEvent]:
    """Note a release of these bots, or of all."""
    for stranger in set(bots).difference(settings.bots):
        raise RefusedError(unknown("bot", stranger, settings.bots))
    marks = []
    for name in sorted(bots or settings.bots):
        marks.append(ChangeEvent(name, ChangeKind.MARK, act.at, act.stated_reason()))
        bot = suites.lock_bot(db, name, BotState)
        detector.note_change(bot, marks[-1])
        suites.save_bot(db, name, bot)
    record_changes(db, settings, marks, act.at)
    return marks


def _accept(
    db: Connection, plan: Plan, planned: PlannedSuite, names: list[str], now: float
) -> None:
    def accepting(bot: BotState, state: SuiteState, _: SuiteSummary) -> Decision:
        return detector.accept(bot, state, planned.watched, names, now)

    try:
        decide(db, plan, planned, accepting, now)
    except NotAcceptable as error:
        raise RefusedError(str(error)) from None


def _in_incidents(db: Connection, scope: Scope) -> Iterator[CaseKey]:
    for incident in incidents.open_ones(db):
        keys = (CaseKey(incident.bot, case.suite, case.case) for case in incident.open_cases)
        yield from (key for key in keys if scope.covers(key, incident.id))


def _check_scope(db: Connection, scope: Scope, known: list[CaseKey]) -> None:
    """A misspelt name must not look like a silence that took effect."""
    if scope.incident and incidents.get(db, scope.incident) is None:
        raise RefusedError(f"there is no incident `{one_line(scope.incident)}`")
    if not known:
        return  # nothing is watched yet: a pause may come before the daemon's first start
    for part, wanted in zip(CaseKey._fields, (scope.bots, scope.suites, scope.cases), strict=True):
        names = dict.fromkeys(getattr(key, part) for key in known)
        for stranger in set(wanted).difference(names):
            raise RefusedError(unknown(part, stranger, names))
        known = [key for key in known if not wanted or getattr(key, part) in wanted]
