"""What the overview, the suite page and the list of incidents read. These run off the loop."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from monitor.records.incidents import ChangeEvent, Severity
from monitor.records.outcomes import Outcome
from monitor.records.runs import CaseSummary, Run, SuiteKey
from monitor.store import history, incidents
from monitor.watch.overview import Health, Overview, SuiteStanding, overview
from monitor.watch.plan import Plan
from monitor.web.charts import chart
from monitor.web.links import Paging
from monitor.web.stories import Headline, headline

RUNS_IN_GRID = 30
_INCIDENTS_SHOWN, _INCIDENTS_A_PAGE = 5, 20
_RECENT_SECONDS = 31 * 86400
_MOST_CHANGES = 500


@dataclass(frozen=True, slots=True)
class Row:
    """A case in the grid."""

    name: str
    case: CaseSummary
    incident: str | None
    paused: bool


def overview_page(db: Connection, plan: Plan, now: float, page: int) -> dict[str, Any]:
    state = overview(db, plan.settings, now)
    changes = recent_changes(db, now)
    # Another replica may have a suite that this one has not loaded yet.
    suites = [suite for suite in state.suites if (suite.bot, suite.name) in plan.suites]
    suites.sort(key=_urgency)
    paging = Paging(len(suites), page)
    return {
        "state": state,
        "headlines": _headlines(db, plan, state),
        "paging": paging,
        "rows": [
            (suite, chart(db, suite, _interval(plan, suite), changes, now))
            for suite in paging.of(suites)
        ],
        "changes": changes,
    }


def suite_page(
    db: Connection,
    plan: Plan,
    key: SuiteKey,
    now: float,
    *,
    page: int,
    span: float | None,
    before: float | None,
    search: str,
) -> dict[str, Any] | None:
    state = overview(db, plan.settings, now)
    if (suite := standing_of(state, key)) is None:
        return None
    own = [i for i in state.incidents if i.bot == key[0]]
    troubled = {c.case: i.id for i in own for c in i.open_cases if c.suite == key[1]}
    state.incidents = [each for each in own if each.id in troubled.values()]
    scripts = plan.suites[key].scripts
    runs = history.latest_runs(db, key, RUNS_IN_GRID + 1, before)
    rows = [
        Row(
            name,
            suite.summary.cases.get(name) or CaseSummary(),
            troubled.get(name),
            bool(state.muting.case_pause(script.key)),
        )
        for name, script in scripts.items()
        if search.casefold() in name.casefold()
    ]
    shown = runs[:RUNS_IN_GRID][::-1]
    unsteady = _did_not_always_pass(shown)
    rows.sort(key=lambda row: (not row.incident, not row.case.suspect, row.name not in unsteady))
    paging = Paging(len(rows), page)
    return {
        "state": state,
        "suite": suite,
        "file": plan.suites[key].suite.file,
        "headlines": _headlines(db, plan, state),
        "chart": chart(
            db, suite, _interval(plan, suite), recent_changes(db, now, key[0]), now, span
        ),
        "controls": [
            control
            for control in state.muting.controls
            if any(control.scope.covers(s.key, troubled.get(name)) for name, s in scripts.items())
        ],
        "runs": shown,
        "has_older": len(runs) > len(shown),
        "rows": paging.of(rows),
        "paging": paging,
    }


def incidents_page(db: Connection, plan: Plan, now: float, page: int) -> dict[str, Any]:
    paging = Paging(history.incident_count(db), page, _INCIDENTS_A_PAGE)
    listed = history.latest_incidents(db, paging.skipped, paging.size)
    return {
        "state": overview(db, plan.settings, now),
        "headlines": [headline(db, plan, incident, now) for incident in listed],
        "paging": paging,
    }


def standing_of(state: Overview, key: SuiteKey) -> SuiteStanding | None:
    return next((suite for suite in state.suites if (suite.bot, suite.name) == key), None)


def recent_changes(db: Connection, now: float, bot: str | None = None) -> list[ChangeEvent]:
    return incidents.changes_between(db, now - _RECENT_SECONDS, now, bot, _MOST_CHANGES)


def _headlines(db: Connection, plan: Plan, state: Overview) -> list[Headline]:
    gravest = sorted(
        state.incidents, key=lambda each: (list(Severity).index(each.severity), -each.opened_at)
    )
    return [headline(db, plan, each, state.at) for each in gravest[:_INCIDENTS_SHOWN]]


def _urgency(suite: SuiteStanding) -> int:
    """Only lasting states count, or a flaky suite would jump up and down the page."""
    lasting = [Health.INCIDENT, Health.OVERDUE, Health.INCONCLUSIVE]
    return lasting.index(suite.health) if suite.health in lasting else len(lasting)


def _interval(plan: Plan, suite: SuiteStanding) -> float:
    return plan.suites[suite.bot, suite.name].timetable.mean_interval


def _did_not_always_pass(runs: list[Run]) -> set[str]:
    return {
        name for run in runs for name, why in run.reasons.items() if why.outcome is not Outcome.PASS
    }
