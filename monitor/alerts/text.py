"""A message as plain text, for people."""

from collections.abc import Iterator
from datetime import UTC, datetime

from monitor.alerts.message import CaseDetail, Evidence, Kind, Message
from monitor.config.values import format_duration
from monitor.records.notifications import Status
from monitor.records.text import count, one_line

_MAX_NAMED = 8


def title(message: Message) -> str:
    if message.status is Status.RESOLVED:
        return f"[Resolved] {message.summary}"
    kind = "blind spot" if message.kind is Kind.BLIND else message.kind.value
    return f"[{kind.capitalize()}{', still open' if message.reminder else ''}] {message.summary}"


def whole(message: Message) -> str:
    return f"{title(message)}\n\n{body(message)}"


def body(message: Message) -> str:
    return "\n\n".join(paragraphs(message))


def paragraphs(message: Message) -> list[str]:
    """The most urgent first, links included, since some receivers cut a long text."""
    parts = [_overview(message), *map(_case, message.details), _other_cases(message)]
    return [text for lines in parts if (text := "\n".join(lines))]


def percent(rate: float) -> str:
    """Only a rate of exactly 0 or 1 reads as 0% or 100%."""
    return f"{min(max(rate, 0.01), 0.99) if 0 < rate < 1 else rate:.0%}"


def timestamp(at: float) -> str:
    """RFC 3339."""
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def from_onset(at: float, since: float) -> str:
    gap = round(since - at)
    when = f"{format_duration(abs(gap))} {'before' if gap > 0 else 'after'} it began"
    return when if gap else "just as it began"


def is_link(text: str) -> bool:
    return text.startswith(("http://", "https://")) and " " not in text


def _clock_time(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC"


def _overview(message: Message) -> Iterator[str]:
    is_incident = message.kind in (Kind.REGRESSION, Kind.OUTAGE, Kind.BLIND)
    if not is_incident:
        yield f"At: {_clock_time(message.at)}"
    elif message.status is Status.RESOLVED:
        yield f"From {_clock_time(message.since)} to {_clock_time(message.at)}"
    else:
        lasted = format_duration(max(0, round(message.at - message.since)))
        yield f"Since: {_clock_time(message.since)} ({lasted} before this alert)"
        for change in message.changes:
            yield f"Changed: {change.summary}, {from_onset(change.at, message.since)}"
        yield f"Severity: {message.severity}"
    if message.labels:
        labels = ", ".join(f"{name}={value}" for name, value in message.labels.items())
        yield f"Labels: {one_line(labels, 300)}"
    if message.status is Status.FIRING:
        yield from (f"Runbook: {runbook}" for runbook in message.runbooks)
    yield f"{'Incident' if is_incident else 'Link'}: {message.url}"


def _case(detail: CaseDetail) -> Iterator[str]:
    yield f"Case: {detail.suite}/{detail.case}"
    if detail.present_rate is not None:
        usual = "no baseline yet"
        if detail.usual_rate is not None:
            usual = f"usually {percent(detail.usual_rate)}"
        plays = count(detail.plays, "play")
        yield f"Pass rate: {percent(detail.present_rate)} in {plays}, {usual}"
    if detail.critical:
        yield "Critical: this stays open until somebody runs `botcanary accept`"
    if detail.evidence:
        yield from (f"{name}: {value}" for name, value in _facts(detail.evidence) if value)


def _facts(seen: Evidence) -> Iterator[tuple[str, str | None]]:
    yield "Failed", seen.detail + ("" if seen.reason == "condition" else f" ({seen.reason})")
    for expected in seen.expected[1:]:  # the first is in `detail`
        yield "Also expected", expected
    yield "Flow observed", seen.flow
    no_call = "none" if any("tool" in each.partition(":")[0] for each in seen.expected) else None
    yield "Tools called", ", ".join(seen.tools) or no_call
    if replies := seen.replies:
        yield "Observed", replies.observed if replies.observed != replies.first_bad else None
        yield "User said", replies.user
        yield "First bad reply", replies.first_bad
        yield "Last good reply", replies.last_good
    yield "Session id", seen.session_id
    yield "Trace id", seen.trace_id
    yield "Conversation", seen.url
    yield "Last good one", seen.last_good_url
    yield "Replay", seen.replay


def _other_cases(message: Message) -> Iterator[str]:
    shown = {(detail.suite, detail.case) for detail in message.details}
    others = [each for each in message.cases if (each.suite, each.case) not in shown]
    if others and (shown or len(others) > 1):
        names = ", ".join(one_line(f"{c.suite}/{c.case}", 120) for c in others[:_MAX_NAMED])
        more = f" and {len(others) - _MAX_NAMED:,} more" if len(others) > _MAX_NAMED else ""
        yield f"{'Other cases' if shown else 'Cases'}: {names}{more}"
