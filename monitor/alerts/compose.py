"""Builds messages. Pure: the same input gives the same message, with the same `event_id`."""

import hashlib
from collections.abc import Mapping

from monitor.alerts.evidence import evidence, safe_line
from monitor.alerts.message import CaseDetail, CaseName, Change, Kind, Message
from monitor.alerts.text import percent
from monitor.config.values import format_duration
from monitor.records.incidents import (
    ChangeEvent,
    ChangeKind,
    Incident,
    IncidentCase,
    IncidentKind,
    Notice,
    NoticeKind,
    Resolution,
    Severity,
)
from monitor.records.notifications import Status
from monitor.records.plays import Play
from monitor.records.text import count

_MAX_DETAILS = 3
_MAX_CHANGES = 5
_MAX_RUNBOOKS = 3
_MAX_SUMMARY = 500
_ENDINGS = {
    Resolution.RECOVERED: "recovered",
    Resolution.ACCEPTED: "was accepted as normal",
    Resolution.REMOVED: "was removed from the configuration",
}
# The other kinds may be mere symptoms, so they come second.
_CAUSES = ChangeKind.MARK, ChangeKind.MODEL, ChangeKind.VERSION, ChangeKind.FINGERPRINT


def plays_needed(notice: Notice) -> list[str]:
    """The ids of the plays that `incident_message` looks at: six at most."""
    named = ((case.first_bad_play, case.last_good_play) for case in _detailed(notice))
    return [play for pair in named for play in pair if play]


def incident_message(
    notice: Notice, base_url: str, runbooks: Mapping[str, str | None], plays: Mapping[str, Play]
) -> Message:
    """`runbooks` are by suite name, `plays` by id. Either may lack entries."""
    incident = notice.incident
    resolved = notice.kind is NoticeKind.RESOLVED
    cases = incident.cases if resolved else incident.open_cases
    details = [_detail(case, base_url, plays) for case in _detailed(notice)]
    summary = _ending(notice) if resolved else _trouble(incident, details)
    nearest = sorted(
        notice.changes, key=lambda c: (c.kind not in _CAUSES, abs(c.at - incident.since))
    )
    books = dict.fromkeys(filter(None, (runbooks.get(case.suite) for case in cases)))
    return Message(
        id=incident.id,
        event_id=_event_id(incident.id, notice.kind, notice.at),
        status=Status.RESOLVED if resolved else Status.FIRING,
        kind=Kind(incident.kind),
        bot=incident.bot,
        severity=incident.severity,
        summary=safe_line(summary, _MAX_SUMMARY),
        url=f"{base_url}/incidents/{incident.id}",
        at=notice.at,
        since=incident.since,
        labels=dict(incident.labels),
        reminder=notice.kind is NoticeKind.REMINDER,
        resolution=incident.resolution if resolved else None,
        cases=[CaseName(case.suite, case.case) for case in cases],
        details=details,
        changes=[_change(change) for change in nearest[:_MAX_CHANGES]],
        runbooks=[safe_line(book, 1000) for book in list(books)[:_MAX_RUNBOOKS]],
    )


def change_message(change: ChangeEvent, base_url: str) -> Message:
    summary = f"{change.bot}: {change.summary_with_case}"
    message = _one_off(Kind.CHANGE, Severity.INFO, summary, change.bot, base_url, change.at)
    message.changes = [_change(change)]
    return message


def notice_message(
    summary: str,
    url: str,
    at: float,
    *,
    bot: str | None = None,
    labels: Mapping[str, str] | None = None,
) -> Message:
    """A warning with nothing to resolve. `summary` goes to everybody, so it quotes no reply."""
    message = _one_off(Kind.NOTICE, Severity.WARNING, summary, bot, url, at)
    message.labels = dict(labels or {})
    return message


def trial_message(status: Status, base_url: str, since: float, at: float) -> Message:
    """The firing or the resolved half of the test alert that began at `since`."""
    summary = "This is a test of botcanary's alerts. Nothing is wrong."
    message = _one_off(Kind.TEST, Severity.INFO, summary, None, base_url, since)
    message.status, message.at = status, at
    message.event_id = _event_id(message.id, status)
    return message


def _one_off(
    kind: Kind, severity: Severity, summary: str, bot: str | None, url: str, at: float
) -> Message:
    event_id = _event_id(kind, bot, summary, at)
    summary = safe_line(summary, _MAX_SUMMARY)
    return Message(event_id, event_id, Status.INFO, kind, bot, severity, summary, url, at, at)


def _event_id(*parts: object) -> str:
    """32 hexadecimal digits, which is what Sentry takes as an event's id."""
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:32]


def _detailed(notice: Notice) -> list[IncidentCase]:
    if notice.kind is NoticeKind.RESOLVED:
        return []
    cases = sorted(notice.incident.open_cases, key=lambda case: (not case.critical, case.since))
    # The cases of an outage or a blind spot all tell the same story.
    return cases[: _MAX_DETAILS if notice.incident.kind is IncidentKind.REGRESSION else 1]


def _detail(case: IncidentCase, base_url: str, plays: Mapping[str, Play]) -> CaseDetail:
    bad, good = plays.get(case.first_bad_play or ""), plays.get(case.last_good_play or "")
    return CaseDetail(
        case.suite,
        case.case,
        case.since,
        case.usual_rate,
        case.present_rate,
        case.plays,
        case.critical,
        evidence(bad, good, base_url) if bad else None,
    )


def _change(change: ChangeEvent) -> Change:
    return Change(change.kind, change.at, safe_line(change.summary))


def _trouble(incident: Incident, details: list[CaseDetail]) -> str:
    cases = incident.open_cases
    seen = details[0].evidence if details else None
    cause = incident.cause
    if incident.kind is IncidentKind.OUTAGE:
        headline = f"{incident.bot} is not answering properly"
        cause = cause or (seen.detail if seen else "")
    elif incident.kind is IncidentKind.BLIND:
        headline = f"{incident.bot}: {_subject(cases)} cannot be checked"
        cause = cause or (seen.detail if seen else "")
    elif len(cases) == 1:
        headline = f"{incident.bot}: {_subject(cases)} {_fall(cases[0])}"
    else:
        critical = any(case.critical for case in cases)
        verb = "failed, at least one of them critical" if critical else "got worse"
        headline = f"{incident.bot}: {_subject(cases)} {verb}"
    return f"{headline} ({cause})" if cause else headline


def _fall(case: IncidentCase) -> str:
    if case.critical:
        return "failed, and it is a critical case"
    if case.present_rate is None:
        return "got worse"
    if case.usual_rate is None:
        return f"passes {percent(case.present_rate)} of its plays"
    return f"fell from {percent(case.usual_rate)} to {percent(case.present_rate)} passing"


def _ending(notice: Notice) -> str:
    incident = notice.incident
    resolution = incident.resolution or Resolution.RECOVERED
    lasted = f"after {format_duration(max(0, round(notice.at - incident.since)))}"
    subject = _subject(incident.cases)
    if resolution is Resolution.RECOVERED and incident.kind is IncidentKind.OUTAGE:
        return f"{incident.bot} is answering again {lasted}"
    if resolution is Resolution.RECOVERED and incident.kind is IncidentKind.BLIND:
        return f"{incident.bot}: {subject} can be checked again {lasted}"
    ending = _ENDINGS[resolution]
    if len(incident.cases) > 1:
        ending = ending.replace("was ", "were ")
    return f"{incident.bot}: {subject} {ending} {lasted}"


def _subject(cases: list[IncidentCase]) -> str:
    if len(cases) == 1:
        return f"{cases[0].suite}/{cases[0].case}"
    suites = {case.suite for case in cases}
    where = suites.pop() if len(suites) == 1 else count(len(suites), "suite")
    return f"{count(len(cases), 'case')} in {where}" if cases else "its cases"
