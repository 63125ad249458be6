"""Reads from a suite's evidence which cases belong in which kind of incident."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from monitor.detection import baseline, spread
from monitor.detection.state import Count, Excursion, JudgeCheck, Onset, SuiteState
from monitor.records.incidents import IncidentKind

_JUDGE_CAUSES = {
    JudgeCheck.DRIFTED: "the judge has drifted: it now rejects conversations that it passed before",
    JudgeCheck.SILENT: "the judge rejects these cases, and gives no answer when asked to judge "
    "earlier good conversations again",
}


@dataclass(frozen=True, slots=True)
class Finding:
    case: str
    kind: IncidentKind
    onset: Onset
    count: Count
    usual_rate: float | None
    critical: bool = False
    cause: str = ""


def findings(state: SuiteState) -> list[Finding]:
    """At most one of each kind for a case, and one more if it is critical."""
    found: dict[tuple[str, IncidentKind, bool], Finding] = {}
    shared = state.down.confirmed or state.wrong_spread or state.error_spread
    for name, case in state.cases.items():
        if shared or case.wrong.excursion or case.errors.excursion or case.undecided or case.leak:
            for finding in _of_case(state, name):
                found.setdefault((name, finding.kind, finding.critical), finding)
    return list(found.values())


def onsets(state: SuiteState, name: str) -> Iterator[Onset]:
    """Of everything that is suspected of a case, confirmed or not."""
    case = state.cases[name]
    undecided = case.undecided.confirmed if case.undecided else None
    for excursion in (case.leak, case.wrong.excursion, case.errors.excursion, undecided):
        if excursion:
            yield excursion.onset
    yield from (cases[name] for cases in state.shared_onsets() if name in cases)


def wrong_evidence(state: SuiteState, name: str) -> tuple[Onset, Count] | None:
    return _evidence(state.cases[name].wrong.confirmed, state, name, errors=False)


def error_evidence(state: SuiteState, name: str) -> tuple[Onset, Count] | None:
    return _evidence(state.cases[name].errors.confirmed, state, name, errors=True)


def _evidence(
    own: Excursion | None, state: SuiteState, name: str, errors: bool
) -> tuple[Onset, Count] | None:
    if own:
        return own.onset, own.seen
    dropped = spread.confirmed(state.error_spread if errors else state.wrong_spread)
    return (
        (dropped.cases[name], dropped.counts[name]) if dropped and name in dropped.cases else None
    )


def _of_case(state: SuiteState, name: str) -> Iterator[Finding]:
    case = state.cases[name]
    usual = baseline.usual_pass_rate(case)
    if case.leak:
        yield Finding(name, IncidentKind.REGRESSION, case.leak.onset, case.leak.seen, usual, True)
    if (wrong := wrong_evidence(state, name)) and case.judge_check is not JudgeCheck.ASKED:
        finding = Finding(name, IncidentKind.REGRESSION, *wrong, usual)
        if case.judge_check in _JUDGE_CAUSES:
            finding = replace(
                finding, kind=IncidentKind.BLIND, cause=_JUDGE_CAUSES[case.judge_check]
            )
        yield finding
    if errors := error_evidence(state, name):
        yield Finding(name, IncidentKind.REGRESSION, *errors, usual)
    if state.down.confirmed and name in state.down_cases:
        kind = IncidentKind.OUTAGE if state.outage else IncidentKind.REGRESSION
        count = state.down_counts.get(name, Count(bad=1, plays=1))
        yield Finding(name, kind, state.down_cases[name], count, usual)
    if case.undecided and (blind := case.undecided.confirmed):
        cause = case.undecided_reason.meaning if case.undecided_reason else ""
        yield Finding(name, IncidentKind.BLIND, blind.onset, Count(), usual, cause=cause)
