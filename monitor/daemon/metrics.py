"""The metrics' values. All but this process's own come from the store, so replicas agree."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

from monitor.daemon.exposition import Exposition
from monitor.llm.ledger import CallResult
from monitor.records.incidents import ChangeKind, IncidentKind
from monitor.records.outcomes import Outcome, Reason, pass_ratio
from monitor.records.plays import CaseKey
from monitor.records.runs import LATENCY_BOUNDS, CaseSummary
from monitor.records.text import one_line
from monitor.store import counters
from monitor.watch.overview import Overview, SuiteStanding
from monitor.watch.plan import Plan, PlannedSuite
from monitor.watch.spending import day_of

_OUTCOME_CODES = {Outcome.PASS: 0, Outcome.INCONCLUSIVE: 1, Outcome.FAIL: 2, Outcome.ERROR: 3}
_OUTCOMES = list(Outcome)
_FAILURES = [reason for reason in Reason if reason is not Reason.OK]
_UNPLAYED = CaseSummary()
_MAX_MODEL_LENGTH = 100


@dataclass(frozen=True, slots=True)
class ProcessState:
    store_up: bool
    reloaded: bool
    reloaded_at: float


def render(plan: Plan, overview: Overview | None, process: ProcessState) -> bytes:
    """Without the store, `overview` is the last one read. An incident must not seem resolved
    then, but no result may pass for a fresh one."""
    out = Exposition()
    out.add("build_info", [_version()], 1)
    out.add("page_info", [plan.settings.base_url if plan.settings.public_url else ""], 1)
    out.add("store_up", [], process.store_up)
    out.add("config_last_reload_successful", [], process.reloaded)
    out.add("config_last_reload_success_timestamp_seconds", [], process.reloaded_at)
    if overview:
        for standing in overview.suites:
            if planned := plan.suites.get((standing.bot, standing.name)):
                _suite(out, planned, standing)
                _cases(out, planned, standing, is_fresh=process.store_up)
        _incidents(out, plan, overview)
        _bots(out, plan, overview)
        _llm(out, plan, overview)
        _receivers(out, plan, overview)
    return out.render()


def _suite(out: Exposition, planned: PlannedSuite, standing: SuiteStanding) -> None:
    key, file, summary = planned.key, planned.suite.file, standing.summary
    out.add("suite_info", [*key, file.severity, file.runbook or ""], 1, **file.labels)
    for name, value in {
        "suite_baseline_ratio": summary.baseline,
        "suite_last_run_timestamp_seconds": summary.last_run_at,
        "suite_due_timestamp_seconds": standing.due_at,
        "suite_deadline_seconds": standing.deadline,
        "suite_paused": standing.pause is not None,
        "suite_paused_cases": standing.paused_cases,
        "suite_silenced": standing.silence is not None,
        "suite_runs_total": summary.runs,
        "suite_skipped_runs_total": summary.skipped_runs,
        "suite_reruns_total": summary.reruns,
        "suite_failed_teardowns_total": summary.failed_teardowns,
    }.items():
        out.add_many(name, [(key, value)])
    failures = (((*key, why.outcome, why), summary.reasons.get(why, 0)) for why in _FAILURES)
    out.add_many("suite_failures_total", failures)
    counts, total = summary.latency_counts, summary.latency_sum
    out.add_histogram("turn_duration_seconds", key, LATENCY_BOUNDS, counts, total)


def _cases(out: Exposition, planned: PlannedSuite, standing: SuiteStanding, is_fresh: bool) -> None:
    summary = standing.summary
    cases = [(s.key, summary.cases.get(name, _UNPLAYED)) for name, s in planned.scripts.items()]
    results = (((*key, o), case.results.get(o, 0)) for key, case in cases for o in _OUTCOMES)
    out.add_many("case_results_total", results)
    out.add_many("case_baseline_ratio", ((key, case.baseline) for key, case in cases))
    if is_fresh and (latest := summary.latest):
        codes = ((key, _OUTCOME_CODES[case.reason.outcome]) for key, case in cases if case.reason)
        out.add_many("case_last_outcome", codes)
        out.add_many("suite_pass_ratio", [(planned.key, pass_ratio(latest))])
        out.add_many("suite_cases", (((*planned.key, o), latest[o]) for o in _OUTCOMES))


def _incidents(out: Exposition, plan: Plan, overview: Overview) -> None:
    silenced: dict[tuple[str, ...], float] = {}
    for incident in overview.incidents:
        for case in incident.open_cases:
            key = CaseKey(incident.bot, case.suite, case.case)
            is_muted = overview.muting.case_silence(key, incident.id) is not None
            silenced[incident.kind, incident.severity, *key] = is_muted
    out.add_many("incident_open", ((labels, 1) for labels in silenced))
    out.add_many("incident_silenced", silenced.items())
    totals = Counter((incident.bot, incident.kind) for incident in overview.incidents)
    for bot in plan.settings.bots:
        for kind in IncidentKind:
            out.add("incidents", [bot, kind], totals[bot, kind])


def _bots(out: Exposition, plan: Plan, overview: Overview) -> None:
    for bot in plan.settings.bots:
        if model := overview.models.get(bot):
            out.add("bot_model_info", [bot, one_line(model, _MAX_MODEL_LENGTH)], 1)
        for kind in ChangeKind:
            total = overview.totals.get((counters.CHANGES, bot, kind))
            out.add("changes_total", [bot, kind], total.value if total else 0)
            out.add(
                "last_change_timestamp_seconds", [bot, kind], total.updated_at if total else None
            )


def _llm(out: Exposition, plan: Plan, overview: Overview) -> None:
    if not (llm := plan.settings.llm):
        return
    for role in llm.endpoints:
        for result in CallResult:
            out.add(
                "llm_calls_total",
                [role, result],
                _total(overview, counters.LLM_CALLS, role, result),
            )
        for way in ("input", "output"):
            out.add(
                "llm_tokens_total", [role, way], _total(overview, counters.LLM_TOKENS, role, way)
            )
    for unit, limit in {"calls": llm.budget.calls, "tokens": llm.budget.tokens}.items():
        out.add("llm_budget", [unit], limit)
        out.add(
            "llm_budget_used", [unit], _total(overview, counters.LLM_DAY, day_of(overview.at), unit)
        )


def _receivers(out: Exposition, plan: Plan, overview: Overview) -> None:
    for name in (receiver.name for receiver in plan.settings.alerts):
        for result in ("sent", "failed", "given_up"):
            total = _total(overview, counters.NOTIFICATIONS, name, result)
            out.add("notifications_total", [name, result], total)
        size, oldest_at = overview.backlog.get(name, (0, None))
        out.add("notifications_pending", [name], size)
        out.add("notification_oldest_pending_timestamp_seconds", [name], oldest_at)


def _total(overview: Overview, name: str, subject: str, detail: str) -> int:
    total = overview.totals.get((name, subject, detail))
    return total.value if total else 0


@cache
def _version() -> str:
    return version("botcanary")
