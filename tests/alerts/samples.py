"""Incidents and receivers for the alert tests. Whatever quotes a conversation holds PRIVATE."""

import asyncio

from monitor.alerts.compose import incident_message
from monitor.alerts.settings import AlertSettings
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
from monitor.records.outcomes import Reason
from monitor.records.plays import Exchange, Play, Reply, ToolCall, TurnResult, Verdict

BASE = "https://canary.example.com"
ONSET = 1_790_000_000.0  # 2026-09-21 14:13:20 UTC
RUNBOOK = "https://wiki.example.com/address"


def bad_play(said="PRIVATE: I cannot help with that."):
    reply = Reply(
        said,
        flow="fallback",
        data={"iban": "PRIVATE-iban"},
        tool_calls=[ToolCall("search_faq", {"q": "PRIVATE-args"}, "PRIVATE-result")],
        trace_id="trace-7",
        raw={"reply": "PRIVATE-raw"},
    )
    verdicts = [
        Verdict("flow", False, "flow: address_change", "PRIVATE-observed"),
        Verdict("contains", False, "contains: confirm", said),
        Verdict("max_latency", True, "max_latency: 5s", "1s"),
    ]
    turns = [
        TurnResult([Exchange("PRIVATE-hello", Reply("PRIVATE-greeting"))]),
        TurnResult([Exchange("PRIVATE-user", reply)], verdicts),
    ]
    detail = "turn 2: expected flow: address_change"
    key = "support", "address", "move"
    return Play("bad1", *key, "session-9", ONSET, 1, Reason.CONDITION, detail, turns=turns)


def good_play():
    turns = [TurnResult([Exchange("hi", Reply(f"PRIVATE-good-{n}"))]) for n in (1, 2, 3)]
    return Play("good1", "support", "address", "move", "session-8", ONSET - 300, turns=turns)


def notice(kind=NoticeKind.OPENED, cases=1, at=ONSET + 75, **incident):
    names = ["move", *(f"case-{n}" for n in range(1, cases))]
    fields = {
        "id": "inc1",
        "kind": IncidentKind.REGRESSION,
        "bot": "support",
        "severity": Severity.ERROR,
        "labels": {"team": "accounts"},
        "opened_at": ONSET + 75,
        "cases": [IncidentCase("address", n, ONSET, 0.98, 0, 6, "bad1", "good1") for n in names],
        "resolution": Resolution.RECOVERED if kind is NoticeKind.RESOLVED else None,
    }
    swap = ChangeEvent("support", ChangeKind.MODEL, ONSET - 240, "model changed from A to B")
    return Notice(kind, Incident(**fields | incident), at, [swap])


def message_of(notice, bad=None):
    plays = {"bad1": bad or bad_play(), "good1": good_play()}
    return incident_message(notice, BASE, {"address": RUNBOOK}, plays)


def firing(**details):
    return message_of(notice(**details))


def resolved(**details):
    return message_of(notice(NoticeKind.RESOLVED, **{"at": ONSET + 900} | details))


def huge():
    """5,000 cases, and text as long and as costly to escape as it gets."""
    play = bad_play("<&>" * 100_000)
    play.detail = play.session_id = "&" * 100_000
    play.turns[-1].exchanges[-1].reply.tool_calls = [ToolCall("<" * 500)] * 500
    big = notice(cases=5000, cause="é" * 5000, labels={"team": "&" * 5000})
    big.changes *= 200
    return message_of(big, play)


def receivers(*written):
    return AlertSettings.model_validate({"alerts": list(written)}).alerts


def receiver(type, **keys):
    return receivers({"type": type, **keys})[0]


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.005)
