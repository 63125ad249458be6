"""Which falls belong together."""

from monitor.detection.state import Count, Onset
from monitor.detection.watched import WatchedSuite
from monitor.records.incidents import Incident, IncidentKind

_WIDE = 3  # suites


def is_later(onset: Onset, than: float, suite: WatchedSuite) -> bool:
    """Whether a case was still well long after that time.

    Its last good play counts, not its first bad one, which on a rare schedule comes hours late.
    """
    window = min(5 * suite.interval, 1800) + 2 * suite.settings.confirm_for
    return (onset.since if onset.good_at is None else onset.good_at) > than + window


def fell_with(incident: Incident, onset: Onset, suite: WatchedSuite) -> bool:
    if incident.kind is IncidentKind.OUTAGE and onset.good_at is None:
        return True  # a suite whose first run meets a bot that is down
    return not is_later(onset, incident.last_fall_at, suite)


def is_straggler(incident: Incident, seen: Count, suites: int) -> bool:
    """A partial fall over most of a bot's suites shows in some of them only hours later."""
    cases = incident.open_cases
    if seen.bad == seen.plays or len({case.suite for case in cases}) < max(suites / 2, _WIDE):
        return False
    return 2 * sum(bool(case.present_rate) for case in cases) > len(cases)


def is_relapse(onset: Onset, resolved_at: float, suite: WatchedSuite) -> bool:
    return onset.since <= resolved_at + suite.longest_lull / 2
