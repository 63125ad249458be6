"""What changed underneath a bot. Summaries hold names and types, never reply text or data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from monitor.detection import levels, shapes, variants
from monitor.detection.decisions import Source
from monitor.detection.state import BotState, Habits, Identity, Shape, Shift, SuiteState, Variants
from monitor.detection.watched import WatchedSuite
from monitor.records.incidents import ChangeEvent, ChangeKind, Incident
from monitor.records.outcomes import Outcome
from monitor.records.plays import Play, Reply

_IDENTITY = (ChangeKind.MODEL, ChangeKind.FINGERPRINT, ChangeKind.VERSION)
_KEPT, _PER_BATCH, _PER_NOTICE = 30, 10, 6
_MOST_VALUES, _MOST_TURNS, _MOST_TOOLS, _LONGEST_NAME = 8, 4, 6, 80
_PLAYS_TO_KNOW_ROTATION = 100
_NEAR = 3600  # seconds
_TOOL_NAME = re.compile(r"[\w.:/-]{1,80}")

_Seen = tuple[Play, Habits, list[Reply]]


def track(
    bot: BotState, state: SuiteState, suite: WatchedSuite, plays: Sequence[Play], source: Source
) -> list[ChangeEvent]:
    """The changes that this batch shows, and that no other suite has shown already."""
    seen: list[_Seen] = []
    for play in plays:
        if replies := list(play.replies()):
            case = state.cases[play.case]
            case.habits = case.habits or Habits()
            seen.append((play, case.habits, replies))
    if not seen:
        return []
    found = [event for kind in _IDENTITY for event in _identity(bot, kind, seen)]
    if source is Source.SCHEDULED:
        found += _levels(state, suite, seen)
    for each in seen:
        found += [*_shapes(*each), *_tools(*each)]
    new: list[ChangeEvent] = []
    for event in found:
        if len(new) < _PER_BATCH and not _is_known(bot, event, suite):
            remember(bot, event)
            new.append(event)
    return new


def remember(bot: BotState, event: ChangeEvent) -> None:
    bot.changes.append(event)
    if len(bot.changes) > _KEPT:
        # A flood of one kind must not push out the one change of model.
        commonest = Counter(each.kind for each in bot.changes).most_common(1)[0][0]
        bot.changes.remove(next(each for each in bot.changes if each.kind is commonest))


def near(bot: BotState, incident: Incident) -> list[ChangeEvent]:
    """The changes that may explain an incident: of each kind, those closest to its onset."""
    since = incident.since
    places: set[tuple[str | None, str | None]] = {(None, None)}
    for case in incident.cases:
        places.update([(case.suite, None), (case.suite, case.case)])
    earliest = min(since - _NEAR, incident.well_at or since)
    closest: dict[ChangeKind, ChangeEvent] = {}
    for event in sorted(bot.changes, key=lambda event: abs(event.at - since)):
        if earliest <= event.at <= since + _NEAR and (event.suite, event.case) in places:
            closest.setdefault(event.kind, event)
    return sorted(list(closest.values())[:_PER_NOTICE], key=lambda event: event.at)


def _is_known(bot: BotState, event: ChangeEvent, suite: WatchedSuite) -> bool:
    """Whether another case has shown it since this one was last played, or as it rolls out."""
    alike = [each for each in bot.changes if (each.kind, each.case) == (event.kind, event.case)]
    return any(
        each.summary == event.summary
        and each.at >= event.at - 2 * suite.interval - _NEAR * (each is alike[-1])
        for each in alike
    )


def _identity(bot: BotState, kind: ChangeKind, seen: list[_Seen]) -> Iterator[ChangeEvent]:
    """Followed for each case, since a bot may well give different cases different models."""
    values = []
    for play, habits, replies in seen:
        if value := next(filter(None, (getattr(reply, kind) for reply in replies)), None):
            name = "".join(filter(str.isprintable, value[:_LONGEST_NAME]))
            values.append((play, habits.identity.setdefault(kind.value, Variants()), name))
    if not values:
        return
    identity = bot.identity.setdefault(kind.value, Identity(current=values[0][2]))
    moves = {(usual.usual, value) for _, usual, value in values if usual.plays}
    unanimous = len(moves) == 1 and len(values) >= 3
    for play, usual, value in values:
        at, rotated = play.started_at, usual.streak and value != usual.other
        rotating = at < identity.rotating_until
        if rotated:
            identity.rotating_until = at + 86400
        former = variants.follow(usual, value, at, rotating, unanimous)
        if former is not None:
            identity.current = value
            yield ChangeEvent(
                play.bot, kind, usual.since, f"{kind} changed from {former} to {value}"
            )
        identity.plays += 1
        if value not in identity.values and len(identity.values) < _MOST_VALUES:
            if rotating and identity.plays > _PLAYS_TO_KNOW_ROTATION:
                yield ChangeEvent(play.bot, kind, at, f"{kind} {value} appeared for the first time")
            identity.values.append(value)


def _tools(play: Play, habits: Habits, replies: list[Reply]) -> Iterator[ChangeEvent]:
    if play.outcome is Outcome.PASS:
        habits.turns = len(play.turns)
    elif play.outcome is not Outcome.FAIL or len(play.turns) < habits.turns:
        return  # cut short, so tools are missing for that reason alone
    names = {call.name for reply in replies for call in reply.tool_calls}
    called = ", ".join(sorted(filter(_TOOL_NAME.fullmatch, names))[:_MOST_TOOLS]) or "none"
    if (former := variants.follow(habits.tools, called, play.started_at)) is not None:
        summary = f"tools called changed from {former} to {called}"
        yield ChangeEvent(
            play.bot, ChangeKind.TOOLS, habits.tools.since, summary, play.suite, play.case
        )


def _shapes(play: Play, habits: Habits, replies: list[Reply]) -> Iterator[ChangeEvent]:
    subjects = {
        str(index): (ChangeKind.RESPONSE_SHAPE, "the response", reply.raw)
        for index, turn in enumerate(play.turns[:_MOST_TURNS])
        if len(turn.exchanges) == 1 and (reply := turn.exchanges[0].reply) and reply.raw
    }
    for call in (call for reply in replies for call in reply.tool_calls):
        if call.result is not None and _TOOL_NAME.fullmatch(call.name):
            what = f"the result of {call.name}"
            subjects.setdefault(what, (ChangeKind.TOOL_RESULT_SHAPE, what, call.result))
    for key, (kind, what, value) in subjects.items():
        if key not in habits.shapes and len(habits.shapes) >= _MOST_TURNS + _MOST_TOOLS:
            continue
        shape = habits.shapes.setdefault(key, Shape())
        if differences := shapes.follow(shape, value, play.started_at):
            more = f", and {len(differences) - 3} more" if len(differences) > 3 else ""
            summary = f"in {what}, {', '.join(differences[:3])}{more}"
            yield ChangeEvent(play.bot, kind, shape.since, summary)


def _levels(state: SuiteState, suite: WatchedSuite, seen: list[_Seen]) -> Iterator[ChangeEvent]:
    # Each is padded, so that 5 ms becoming 15 ms, or "Yes" becoming "Yes, sure", is no news.
    latency = [(h.latency, fmean(r.latency for r in replies) + 0.1) for _, h, replies in seen]
    length = [(h.length, fmean(len(r.text) for r in replies) + 10) for _, h, replies in seen]
    for kind, measured, up, down in (
        (ChangeKind.LATENCY, latency, "slower", "quicker"),
        (ChangeKind.REPLY_LENGTH, length, "longer", "shorter"),
    ):
        shift = state.shifts.setdefault(kind.value, Shift())
        if factor := levels.follow(shift, measured, seen[0][0].started_at):
            times, how = (factor, up) if factor > 1 else (1 / factor, down)
            summary = f"replies in {suite.name} became about {times:.1f} times {how}"
            yield ChangeEvent(suite.bot, kind, shift.since, summary, suite.name)
