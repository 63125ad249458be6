"""What the daemon does when a run starts or ends: logs, signs of life, waking the sender."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from monitor.alerts.sender import Sender
from monitor.alerts.vitals import RunReport, Vitals
from monitor.config.values import format_duration
from monitor.detection.decisions import Decision
from monitor.records.incidents import NoticeKind
from monitor.records.outcomes import Outcome
from monitor.records.runs import Run, RunKind
from monitor.records.text import count
from monitor.watch.plan import PlannedSuite
from monitor.watch.watch import Listener

log = logging.getLogger(__name__)

_MAX_NAMED = 5


class Reporter(Listener):
    def __init__(self, sender: Sender, vitals: Vitals) -> None:
        self._sender = sender
        self._vitals = vitals

    @contextmanager
    def running(self, planned: PlannedSuite, run: Run) -> Iterator[None]:
        if run.kind is not RunKind.SCHEDULED:
            yield
            return
        report = self._check_in(planned)
        try:
            yield
        except Exception:
            self._vitals.run_finished(report, ok=False)
            raise
        self._vitals.run_finished(report)

    def passed_over(self, planned: PlannedSuite) -> None:
        self._vitals.run_finished(self._check_in(planned))

    def stored(self, run: Run | None, decision: Decision) -> None:
        if run:
            _log_run(run)
        for change in decision.changes:
            fields = {"bot": change.bot}
            log.info("%s: %s", change.bot, change.summary_with_case, extra={"fields": fields})
        for notice in decision.notices:
            incident = notice.incident
            fields = {"bot": incident.bot, "incident": incident.id, "kind": incident.kind}
            log.log(
                logging.INFO if notice.kind is NoticeKind.RESOLVED else logging.WARNING,
                "%s: %s %s %s (%s)",
                *(incident.bot, incident.kind, incident.id, notice.kind),
                count(len(incident.cases), "case"),
                extra={"fields": fields},
            )
        if decision.notices or decision.changes:
            self._sender.wake()

    def _check_in(self, planned: PlannedSuite) -> RunReport:
        file = planned.suite.file
        return self._vitals.run_started(
            *planned.key, file.schedule, file.timezone, planned.deadline
        )


def _log_run(run: Run) -> None:
    outcomes = run.outcomes
    took = format_duration((run.finished_at or run.started_at) - run.started_at)
    line = f"{run.bot}/{run.suite}: {outcomes[Outcome.PASS]}/{outcomes.total()} passed in {took}"
    bad = [
        f"{case} ({why})" for case, why in run.reasons.items() if why.outcome is not Outcome.PASS
    ]
    if run.kind is not RunKind.SCHEDULED:
        line += f" ({run.kind})"
    if bad:
        line += f"; not: {', '.join(bad[:_MAX_NAMED])}" + ", ..." * (len(bad) > _MAX_NAMED)
    fields: dict[str, object] = {
        "bot": run.bot,
        "suite": run.suite,
        "run": run.id,
        "kind": run.kind,
    }
    fields |= {outcome.value: outcomes[outcome] for outcome in Outcome}
    level = logging.DEBUG if run.kind is RunKind.RERUN else logging.INFO
    log.log(level, "%s", line, extra={"fields": fields})
