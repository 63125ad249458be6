"""A play, for a terminal."""

import re
from collections.abc import Iterator

from typer import style

from monitor.conditions.tools import describe_calls
from monitor.config.values import format_duration
from monitor.records.outcomes import Outcome, Reason
from monitor.records.plays import Play, Reply, Verdict
from monitor.records.text import as_json_text, one_line, printable

COLOURS = {
    Outcome.PASS: "green",
    Outcome.FAIL: "red",
    Outcome.ERROR: "red",
    Outcome.INCONCLUSIVE: "yellow",
}
_MARKS = {True: ("held", "green"), False: ("FAILED", "red"), None: ("undecided", "yellow")}
_MAX_SHOWN = 4000


def unstyle(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def headline(play: Play) -> str:
    outcome = style(play.outcome.upper(), fg=COLOURS[play.outcome], bold=True)
    return f"{outcome} {play.suite}/{play.case} on {play.bot}"


def transcript(play: Play, *, everything: bool = False) -> Iterator[str]:
    """Its lines. With `everything`, also the conditions that held and each reply's state."""
    if play.outcome is not Outcome.PASS:
        reason = "" if play.reason is Reason.CONDITION else f" ({play.reason})"
        yield f"  {one_line(play.detail, 600)}{reason}"
    if play.quote:
        yield _field("said", one_line(play.quote, 600))
    if play.greeting:
        yield from reply_lines(play.greeting, state=everything)
    for n, turn in enumerate(play.turns, 1):
        is_last = n == len(play.turns)
        yield style(f"  turn {n}", dim=True)
        for exchange in turn.exchanges:
            yield _field("user", exchange.user)
            if exchange.reply:
                yield from reply_lines(exchange.reply, state=everything or is_last)
        for verdict in turn.verdicts if everything else turn.unmet:
            yield from _verdict_lines(verdict)
    if play.teardown_error:
        yield _field("warning", play.teardown_error)
    if play.session_id:
        yield style(f"  session {one_line(play.session_id)}", dim=True)


def reply_lines(reply: Reply, *, state: bool) -> Iterator[str]:
    yield _field("bot", reply.text or "(no text)")
    if reply.buttons:
        yield _field("buttons", " ".join(f"[{button.title}]" for button in reply.buttons))
    if state:
        facts = {
            "flow": reply.flow,
            "intent": reply.intent,
            "handoff": reply.handoff and "yes",
            "data": reply.data and as_json_text(reply.data),
            "tools": reply.tool_calls and describe_calls(reply.tool_calls, results=True),
            "model": reply.model,
            "trace": reply.trace_id,
            "took": format_duration(reply.latency),
        }
        yield from (
            style(_field(name, str(fact)), dim=True) for name, fact in facts.items() if fact
        )


def _verdict_lines(verdict: Verdict) -> Iterator[str]:
    mark, colour = _MARKS[verdict.held]
    if verdict.held:
        yield style(_field(mark, verdict.expected), fg=colour)
    else:
        yield style(_field("expected", f"{verdict.expected}  <- {mark}"), fg=colour)
    if not verdict.held or verdict.judged:
        yield style(_field("observed", verdict.observed), fg=colour)


def _field(name: str, text: str) -> str:
    """Further lines are indented, so that a reply cannot pass for a line of ours."""
    shown = printable(text[:_MAX_SHOWN]) + "…" * (len(text) > _MAX_SHOWN)
    return f"    {name:<9}" + shown.replace("\n", "\n" + " " * 13)
