"""Keeps a bot's incidents in step with its suites' findings."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from hashlib import sha256

from monitor.detection import changes
from monitor.detection.decisions import Decision
from monitor.detection.findings import Finding
from monitor.detection.grouping import fell_with, is_later, is_relapse, is_straggler
from monitor.detection.state import BotState
from monitor.detection.watched import WatchedSuite
from monitor.records.incidents import (
    Incident,
    IncidentCase,
    IncidentKind,
    Notice,
    NoticeKind,
    Resolution,
    Severity,
)

_RESOLVED_KEPT = 10
_OLD_NEWS = 3600  # seconds; a case that joins an incident later than this is not taken in silently
_SAME_FALL = 6 * 3600  # at most, between two cases of one suite, however rarely it runs


def update(
    bot: BotState,
    suite: WatchedSuite,
    findings: Sequence[Finding],
    resolution: Resolution,
    decision: Decision,
    now: float,
) -> None:
    """Make the incidents hold just these findings of the suite."""
    bot.resolved = [each for each in bot.resolved[-_RESOLVED_KEPT:] if now < each.reopens_until]
    new = {(finding.case, finding.kind, finding.critical): finding for finding in findings}
    touched: dict[str, tuple[Incident, Resolution]] = {}
    for incident in bot.incidents:
        # The clock may have been set back.
        incident.last_fall_at = min(incident.last_fall_at, now)
        incident.notified_at = min(incident.notified_at, now)
        for case in incident.open_cases:
            if case.suite != suite.name:
                continue
            key = (case.case, incident.kind, case.critical)
            finding = new.get(key)
            if finding and not is_later(finding.onset, case.since, suite):
                _refresh(case, new.pop(key))
                incident.cause = finding.cause or incident.cause
            else:
                case.resolved_at = now
            gone = case.case not in suite.by_name
            touched[incident.id] = incident, Resolution.REMOVED if gone else resolution
    was_open = {incident.id for incident in bot.incidents}
    grown = set()
    if new:
        members = _Members(bot, suite)
        for finding in sorted(new.values(), key=lambda finding: finding.onset.since):
            incident = members.place(finding, now)
            touched[incident.id] = incident, resolution
            grown.add(incident.id)
    for incident, how in touched.values():
        if incident.id not in was_open:
            _notify(bot, NoticeKind.OPENED, incident, decision, now)
        elif incident.id in grown and now > incident.notified_at + _OLD_NEWS:
            _notify(bot, NoticeKind.REMINDER, incident, decision, now)
        if incident.kind is IncidentKind.OUTAGE and how is Resolution.RECOVERED:
            _end_outage_if_answering(bot, incident, now)
        if how is Resolution.RECOVERED:
            incident.reopens_until = max(incident.reopens_until, now + suite.longest_lull)
        _close_if_empty(bot, incident, how, decision, now)


def remind(
    bot: BotState, suite: WatchedSuite, failed: set[str], decision: Decision, now: float
) -> None:
    """Only of a fault that has just shown again: one that is on the mend needs nobody."""
    every = suite.settings.remind_every
    for incident in decision.incidents:
        if not every or incident.resolution or now < incident.notified_at + every:
            continue
        own = (case for case in incident.open_cases if case.suite == suite.name)
        if any(case.critical or case.case in failed for case in own):
            _notify(bot, NoticeKind.REMINDER, incident, decision, now)


def drop_removed(
    bot: BotState, suites: Mapping[str, WatchedSuite], decision: Decision, now: float
) -> None:
    bot.tallies = {name: tally for name, tally in bot.tallies.items() if name in suites}
    bot.witnesses = {name: since for name, since in bot.witnesses.items() if name in suites}
    for incident in list(bot.incidents):
        gone = [
            case
            for case in incident.open_cases
            if case.suite not in suites or case.case not in suites[case.suite].by_name
        ]
        for case in gone:
            case.resolved_at = now
        if gone:
            _close_if_empty(bot, incident, Resolution.REMOVED, decision, now)


class _Members:
    """Finds the incident for each of a suite's new findings."""

    def __init__(self, bot: BotState, suite: WatchedSuite) -> None:
        self.bot, self.suite = bot, suite
        self.former = {
            (incident.id, case.case): case
            for incident in (*bot.resolved, *bot.incidents)
            for case in incident.cases
            if case.suite == suite.name
        }
        by_time = sorted(self.former.items(), key=lambda item: item[1].since)
        self.suite_fell_at = {incident: case.since for (incident, _), case in by_time}

    def place(self, finding: Finding, now: float) -> Incident:
        incident = self._find(finding, now) or self._open(finding, now)
        if incident.resolution:
            self.bot.resolved.remove(incident)
            self.bot.incidents.append(incident)
            incident.resolved_at = incident.resolution = None
        onset = finding.onset
        case = self.former.get((incident.id, finding.case))
        if not case:
            case = IncidentCase(self.suite.name, finding.case, onset.since, None, None, 0)
            incident.cases.append(case)
        case.since, case.resolved_at, case.critical = onset.since, None, finding.critical
        case.first_bad_play, case.last_good_play = onset.first_bad_play, onset.last_good_play
        _refresh(case, finding)
        # A rare suite's first bad play comes late, and must not hold the door open for others.
        late = onset.good_at is not None and onset.since - onset.good_at > 3600
        if not (late and incident.last_fall_at):
            incident.last_fall_at = max(incident.last_fall_at, onset.since)
        return incident

    def _find(self, finding: Finding, now: float) -> Incident | None:
        wanted = (finding.kind, self._severity(finding), self.suite.labels, finding.cause)
        for incident in reversed((*self.bot.resolved, *self.bot.incidents)):
            if (incident.kind, incident.severity, incident.labels, incident.cause) != wanted:
                continue
            # Only a person ends a critical failure, so it must hold no other case open.
            if finding.critical != incident.cases[0].critical:
                continue
            former = self.former.get((incident.id, finding.case))
            left_at = former.resolved_at if former else None
            if left_at and left_at < now and is_relapse(finding.onset, left_at, self.suite):
                return incident
            since = finding.onset.since
            apart = since > self.suite_fell_at.get(incident.id, since) + _SAME_FALL
            if not (incident.resolution or apart) and fell_with(
                incident, finding.onset, self.suite
            ):
                return incident
            if not finding.critical and is_straggler(
                incident, finding.count, len(self.bot.tallies)
            ):
                return incident
        return None

    def _open(self, finding: Finding, now: float) -> Incident:
        suite = self.suite
        self.bot.opened += 1
        seed = f"{suite.bot}\n{self.bot.opened}\n{now}"
        incident = Incident(
            id=sha256(seed.encode()).hexdigest()[:12],
            kind=finding.kind,
            bot=suite.bot,
            severity=self._severity(finding),
            labels=dict(suite.labels),
            opened_at=now,
            cases=[],
            cause=finding.cause,
            well_at=finding.onset.good_at,
        )
        self.bot.incidents.append(incident)
        return incident

    def _severity(self, finding: Finding) -> Severity:
        if finding.kind is IncidentKind.BLIND:
            return Severity.WARNING
        return Severity.CRITICAL if finding.critical else self.suite.severity


def _refresh(case: IncidentCase, finding: Finding) -> None:
    count = finding.count
    case.usual_rate, case.plays = finding.usual_rate, round(count.plays)
    case.present_rate = 1 - count.bad / count.plays if count.plays else None


def _end_outage_if_answering(bot: BotState, incident: Incident, now: float) -> None:
    """Once a suite has recovered, do not wait for those that have not played for a long time."""
    recovered = [case for case in incident.cases if case.resolved_at == now]
    if not recovered or recovered[0].suite not in bot.tallies:
        return
    well = bot.tallies[recovered[0].suite]
    waiting = {case.suite for case in incident.open_cases} & bot.tallies.keys()
    tallies = [bot.tallies[name] for name in waiting]
    if not well.erring and all(not each.erring or each.at < well.since for each in tallies):
        for case in incident.open_cases:
            case.resolved_at = now


def _close_if_empty(
    bot: BotState, incident: Incident, how: Resolution, decision: Decision, now: float
) -> None:
    decision.incidents.append(incident)
    if incident.open_cases:
        return
    incident.resolved_at, incident.resolution = now, how
    bot.incidents.remove(incident)
    if how is Resolution.RECOVERED:
        bot.resolved.append(incident)
    _notify(bot, NoticeKind.RESOLVED, incident, decision, now)


def _notify(
    bot: BotState, kind: NoticeKind, incident: Incident, decision: Decision, now: float
) -> None:
    incident.notified_at = now
    decision.notices.append(Notice(kind, deepcopy(incident), now, changes.near(bot, incident)))
