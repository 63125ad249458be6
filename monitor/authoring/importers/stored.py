"""One of our own plays, as `show --json` and `run --json` print it."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter

from monitor.authoring.draft import Draft
from monitor.authoring.importers.recording import Recording
from monitor.records.outcomes import Outcome
from monitor.records.plays import Play

_STATE = ("buttons", "flow", "intent", "handoff", "data", "tool_calls")


def read_play(value: dict[str, Any], line: int | None) -> Draft:
    """Raises ValueError."""
    return draft_of_play(_adapter().validate_python(value), line)


def draft_of_play(play: Play, line: int | None = None) -> Draft:
    recording = Recording(f"{play.case}-{play.id[:8]}")
    last = play.greeting
    recording.bot(last.text if last else "", line)
    for turn in play.turns:
        # The state of a turn that went wrong must not become what is expected.
        is_sound = play.outcome is Outcome.PASS or turn is not play.turns[-1]
        for exchange in turn.exchanges:
            titles = [button.title for button in last.buttons] if last else []
            recording.user(exchange.user, line, is_press=exchange.user in titles)
            if last := exchange.reply:
                recording.bot(last.text, line)
                for name in _STATE if is_sound else ():
                    setattr(recording.reply, name, getattr(last, name))
        if not is_sound:
            expected = [f"expected {verdict.expected}" for verdict in turn.verdicts]
            cause = [] if turn.unmet else [play.detail]
            why = "this turn did not pass, so write its conditions yourself"
            recording.skip("\n".join(cause + expected), why, line)
    return recording.draft()


@cache
def _adapter() -> TypeAdapter[Play]:
    return TypeAdapter(Play)
