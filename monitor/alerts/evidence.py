"""What an alert shows of a failed play, with whatever quotes the conversation kept apart."""

from monitor.alerts.message import Evidence, Replies
from monitor.config.secrets import scrub
from monitor.records.plays import Exchange, Play, Reply, TurnResult
from monitor.records.text import one_line

_MAX_EXPECTED = 3
_MAX_TOOLS = 10
_MAX_NAME = 100
_MAX_QUOTE = 400


def safe_line(text: str, limit: int = 300) -> str:
    return one_line(scrub(text), limit)


def evidence(bad: Play, good: Play | None, base_url: str) -> Evidence:
    turn = bad.turns[-1] if bad.turns else TurnResult()
    exchange = turn.exchanges[-1] if turn.exchanges else Exchange("")
    reply = exchange.reply or Reply()
    unmet = turn.unmet
    traces = [each.trace_id for each in bad.replies() if each.trace_id]
    return Evidence(
        url=f"{base_url}/plays/{bad.id}",
        replay=f"botcanary replay {bad.id}",
        reason=bad.reason,
        detail=safe_line(bad.detail),
        turn=len(bad.turns) or None,
        condition=unmet[0].condition if unmet else None,
        expected=[safe_line(verdict.expected) for verdict in unmet[:_MAX_EXPECTED]],
        flow=safe_line(reply.flow, _MAX_NAME) if reply.flow else None,
        tools=[safe_line(call.name, _MAX_NAME) for call in reply.tool_calls[:_MAX_TOOLS]],
        session_id=safe_line(bad.session_id),
        trace_id=safe_line(traces[-1], _MAX_NAME) if traces else None,
        last_good_url=f"{base_url}/plays/{good.id}" if good else None,
        replies=Replies(
            user=_quote(exchange.user),
            first_bad=_quote(reply.text),
            last_good=_quote(_reply_to(good, len(bad.turns))),
            observed=_quote(bad.quote or (unmet[0].observed if unmet else "")),
        ),
    )


def _reply_to(play: Play | None, turn: int) -> str:
    exchanges = play.turns[turn - 1].exchanges if play and 0 < turn <= len(play.turns) else []
    return exchanges[-1].reply.text if exchanges and exchanges[-1].reply else ""


def _quote(text: str) -> str | None:
    return safe_line(text, _MAX_QUOTE) or None
