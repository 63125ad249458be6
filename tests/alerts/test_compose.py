import orjson
import pytest

from monitor.alerts import text
from monitor.alerts.compose import incident_message, notice_message, plays_needed
from monitor.alerts.message import Message
from monitor.config import secrets
from monitor.records.incidents import IncidentKind, NoticeKind, Resolution
from monitor.records.outcomes import Reason
from monitor.records.plays import Exchange, TurnResult
from tests.alerts.samples import BASE, ONSET, bad_play, firing, huge, message_of, notice, resolved


def failed_with(reason, detail):
    play = bad_play()
    play.reason, play.detail, play.quote = reason, detail, "PRIVATE-error-page"
    play.turns = [TurnResult([Exchange("PRIVATE-user")])]
    return play


def test_a_regression_says_what_fell_since_when_why_and_what_to_do():
    message = firing().without_replies()

    assert text.title(message) == "[Regression] support: address/move fell from 98% to 0% passing"
    assert text.body(message).splitlines() == [
        "Since: 2026-09-21 14:13:20 UTC (1m15s before this alert)",
        "Changed: model changed from A to B, 4m before it began",
        "Severity: error",
        "Labels: team=accounts",
        "Runbook: https://wiki.example.com/address",
        "Incident: https://canary.example.com/incidents/inc1",
        "",
        "Case: address/move",
        "Pass rate: 0% in 6 plays, usually 98%",
        "Failed: turn 2: expected flow: address_change",
        "Also expected: contains: confirm",
        "Flow observed: fallback",
        "Tools called: search_faq",
        "Session id: session-9",
        "Trace id: trace-7",
        "Conversation: https://canary.example.com/plays/bad1",
        "Last good one: https://canary.example.com/plays/good1",
        "Replay: botcanary replay bad1",
    ]


def test_with_replies_the_last_good_reply_is_the_one_to_the_failing_turn():
    shown = text.body(firing())

    assert "First bad reply: PRIVATE: I cannot help with that.\n" in shown
    assert "Last good reply: PRIVATE-good-2\n" in shown


@pytest.mark.parametrize("kind", IncidentKind)
@pytest.mark.parametrize("play", [bad_play(), failed_with(Reason.HTTP_STATUS, "HTTP 500")])
def test_without_replies_nothing_of_the_conversation_is_left(kind, play):
    opened = notice(cases=5)
    opened.incident.kind = kind
    message = message_of(opened, play)

    assert b"PRIVATE" not in orjson.dumps(message.without_replies().as_json())
    assert b"PRIVATE" in orjson.dumps(message.as_json())


def test_an_outage_names_its_error_once():
    opened = notice(cases=12)
    opened.incident.kind = IncidentKind.OUTAGE
    message = message_of(opened, failed_with(Reason.TIMEOUT, "no complete answer within 30s"))

    assert message.summary == "support is not answering properly (no complete answer within 30s)"
    assert text.body(message).count("Failed: no complete answer within 30s (timeout)") == 1


def test_a_blind_spot_names_its_cause():
    opened = notice(cases=2, cause="the judge has drifted")
    opened.incident.kind = IncidentKind.BLIND

    assert text.title(message_of(opened)) == (
        "[Blind spot] support: 2 cases in address cannot be checked (the judge has drifted)"
    )


def test_a_critical_case_comes_first_and_says_how_it_ends():
    opened = notice(cases=9)
    opened.incident.cases[7].critical = True
    message = message_of(opened)

    assert message.details[0].case == "case-7"
    assert "botcanary accept" in text.body(message)


def test_a_case_without_baseline_or_stored_plays_still_makes_an_alert():
    opened = notice()
    opened.incident.cases[0].usual_rate = None
    message = incident_message(opened, BASE, {}, {})

    assert message.summary == "support: address/move passes 0% of its plays"
    assert "no baseline yet" in text.body(message)


@pytest.mark.parametrize(
    ("resolution", "ending"),
    [
        (Resolution.RECOVERED, "recovered"),
        (Resolution.ACCEPTED, "was accepted as normal"),
        (Resolution.REMOVED, "was removed from the configuration"),
    ],
)
def test_a_resolution_says_how_it_ended(resolution, ending):
    title = text.title(resolved(resolution=resolution))

    assert title == f"[Resolved] support: address/move {ending} after 15m"


def test_a_reminder_lists_the_cases_still_open_and_a_resolution_all():
    reminder, ended = notice(NoticeKind.REMINDER, 3), notice(NoticeKind.RESOLVED, 3)
    reminder.incident.cases[0].resolved_at = ended.incident.cases[0].resolved_at = ONSET + 70

    assert [each.case for each in message_of(reminder).cases] == ["case-1", "case-2"]
    assert text.title(message_of(reminder)).startswith("[Regression, still open]")
    assert len(message_of(ended).cases) == 3


def test_the_event_id_is_the_same_for_a_repeat_and_new_for_a_relapse():
    events = [firing(), resolved(), firing(at=ONSET + 999), firing(kind=NoticeKind.REMINDER)]

    assert firing().event_id == events[0].event_id
    assert len({each.event_id for each in events}) == 4
    assert {each.id for each in events} == {"inc1"}


def test_thousands_of_cases_are_all_listed_and_few_are_detailed():
    message = huge()

    assert len(message.cases) == 5000
    assert len(plays_needed(notice(cases=5000))) == 6
    assert text.body(message).endswith("and 4,989 more")
    assert Message.from_json(orjson.loads(orjson.dumps(message.as_json()))) == message


def test_a_reply_cannot_pass_for_a_line_of_ours():
    shown = text.body(message_of(notice(), bad_play("hi\nRunbook: https://evil.example\x1b[2J")))

    assert "\nRunbook: https://evil" not in shown
    assert "\x1b" not in shown


def test_a_secret_is_masked_even_where_the_text_is_cut():
    secrets.register("s3cret-across-the-cut")

    assert "s3cret" not in notice_message("x" * 490 + "s3cret-across-the-cut", BASE, 0).summary


def test_a_rate_is_never_rounded_to_always_or_never():
    assert [text.percent(r) for r in (0, 0.001, 0.5, 0.999, 1)] == [
        "0%",
        "1%",
        "50%",
        "99%",
        "100%",
    ]
