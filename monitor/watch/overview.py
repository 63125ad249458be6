"""How things stand, read from the store alone: for `status`, the metrics and the page."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection

from monitor.alerts.settings import AlertSettings
from monitor.detection.standing import current_model
from monitor.detection.state import BotState
from monitor.records.incidents import Incident, IncidentKind
from monitor.records.outcomes import Outcome, pass_ratio
from monitor.records.plays import CaseKey
from monitor.records.runs import SuiteSummary
from monitor.store import counters, incidents, leases, outbox, suites
from monitor.watch.muting import Hold, Muting, of_all
from monitor.watch.timetable import timetable

_GRACE_SECONDS = 30


class Health(StrEnum):
    """A suite in one word. Where several apply, the first."""

    INCIDENT = "incident"
    OVERDUE = "overdue"
    PAUSED = "paused"
    SUSPECT = "suspect"
    FAILING = "failing"  # some cases, in their latest plays
    INCONCLUSIVE = "inconclusive"
    WAITING = "waiting"  # for the first play of a case
    OK = "ok"


@dataclass(slots=True)
class SuiteStanding:
    bot: str
    name: str
    schedule: str
    summary: SuiteSummary
    due_at: float  # the oldest due time that is not finished
    deadline: float
    pause: Hold | None
    silence: Hold | None
    is_overdue: bool
    health: Health
    paused_cases: int = 0

    def as_json(self) -> dict[str, Any]:
        summary, latest = self.summary, self.summary.latest
        return {
            "bot": self.bot,
            "suite": self.name,
            "state": self.health,
            "schedule": self.schedule,
            "due_at": self.due_at,
            "last_run": summary.last_run,
            "last_run_at": summary.last_run_at,
            "outcomes": {outcome.value: latest[outcome] for outcome in Outcome},
            "pass_ratio": pass_ratio(latest),
            "baseline": summary.baseline,
            "paused_until": self.pause and self.pause.until,
            "silenced_until": self.silence and self.silence.until,
            "cases": [
                {
                    "case": name,
                    "reason": c.reason,
                    "play": c.play,
                    "baseline": c.baseline,
                    "flaky": c.flaky,
                }
                for name, c in summary.cases.items()
            ],
        }


@dataclass(slots=True)
class Overview:
    at: float
    suites: list[SuiteStanding]
    incidents: list[Incident]  # the open ones
    muting: Muting
    models: dict[str, str]  # by bot
    totals: counters.Totals
    backlog: dict[str, outbox.Backlog]  # by receiver
    served_at: float | None = None  # when `serve` last gave a sign of life

    def as_json(self) -> dict[str, Any]:
        return {
            "at": self.at,
            "served_at": self.served_at,
            "incidents": self.incidents,
            "suites": [suite.as_json() for suite in self.suites],
            "controls": self.muting.controls,
            "models": self.models,
            "undelivered": {receiver: each.size for receiver, each in self.backlog.items()},
        }


def overview(db: Connection, settings: AlertSettings, now: float) -> Overview:
    muting = Muting(db, settings, now)
    open_incidents = incidents.open_ones(db)
    troubled = {(i.bot, case.suite) for i in open_incidents for case in i.open_cases}
    down_since = {i.bot: i.opened_at for i in open_incidents if i.kind is IncidentKind.OUTAGE}
    standings = []
    for key, (progress, summary) in suites.watched(db).items():
        times = timetable(progress.schedule, progress.timezone, key)
        due_at = max(times.after(progress.finished_due), progress.watched_since)
        # A run that has begun has until its deadline; one that nobody has begun is late soon.
        is_running = progress.started_due > progress.finished_due
        allowed = _GRACE_SECONDS + (progress.deadline if is_running else 0)
        names = summary.cases if muting.controls else ()
        pauses = [muting.case_pause(CaseKey(*key, name)) for name in names]
        pause = of_all(pauses)
        # Not the latest run's alone, which may have left out cases with side effects.
        latest = {case.reason.outcome if case.reason else None for case in summary.cases.values()}
        signs = {
            Health.INCIDENT: key in troubled,
            Health.OVERDUE: now > due_at + allowed,
            Health.PAUSED: pause,
            Health.SUSPECT: any(case.suspect for case in summary.cases.values())
            or (summary.last_run_at or now) < down_since.get(key[0], 0),
            Health.FAILING: latest & {Outcome.FAIL, Outcome.ERROR},
            Health.INCONCLUSIVE: Outcome.INCONCLUSIVE in latest,
            Health.WAITING: Outcome.PASS not in latest or None in latest,
        }
        standings.append(
            SuiteStanding(
                *key,
                schedule=progress.schedule,
                summary=summary,
                due_at=due_at,
                deadline=progress.deadline,
                pause=pause,
                silence=muting.suite_silence(*key),
                is_overdue=now > due_at + allowed,
                health=next((health for health, shown in signs.items() if shown), Health.OK),
                paused_cases=sum(map(bool, pauses)),
            )
        )
    states = suites.bot_states(db, BotState)
    models = {bot: model for bot, state in states.items() if (model := current_model(state))}
    totals, backlog = counters.everything(db), outbox.backlog(db)
    return Overview(now, standings, open_incidents, muting, models, totals, backlog, served_at(db))


def served_at(db: Connection) -> float | None:
    until = leases.held_until(db, leases.CONFIGURATION)
    return until - leases.LEASE_SECONDS if until else None
