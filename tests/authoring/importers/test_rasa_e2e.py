import pytest

from monitor.authoring.suite_file import append_cases
from tests.support.projects import play_project, write_project
from tests.support.servers import serving

TRACKER = {
    "slots": {"amount": None, "kept": "old"},
    "latest_message": {},
    "events": [
        {"event": "user"},
        {"event": "flow_started", "flow_id": "pay"},
        {"event": "slot", "name": "amount", "value": 5},
        {"event": "action", "name": "action_pay"},
        {"event": "bot", "metadata": {"utter_action": "utter_paid"}},
        {"event": "flow_completed", "flow_id": "pay"},
        {"event": "slot", "name": "amount", "value": None},
    ],
}
REPLY = [{"text": "Paid 5.", "buttons": [{"title": "Yes", "payload": "/yes"}]}]
ASSERTIONS = {
    "flow_started: pay": True,
    "flow_started: refund": False,
    "flow_started: {operator: any, flow_ids: [refund, pay]}": True,
    "flow_completed: {flow_id: pay}": True,
    "flow_cancelled: {flow_id: pay}": False,
    "slot_was_set: [{name: amount, value: 5}]": True,
    "slot_was_set: [{name: amount, value: 6}]": False,
    "slot_was_set: [{name: amount, value: null}]": True,
    "slot_was_set: [{name: kept, value: null}]": False,
    "slot_was_set: [amount]": True,
    "slot_was_not_set: [{name: kept}]": True,
    "slot_was_not_set: [{name: amount}]": False,
    "slot_was_not_set: [{amount: 6}]": True,
    "action_executed: action_pay": True,
    "bot_uttered: {utter_name: utter_paid}": True,
    "bot_uttered: {utter_name: utter_sorry}": False,
    "bot_uttered: {buttons: [{title: Yes, payload: /yes}]}": True,
    "bot_did_not_utter: {text_matches: 'Paid \\d'}": False,
    "bot: Paid 5.": True,
    "utter: utter_paid": True,
}


def e2e(*assertions, more=""):
    listed = "".join(f"    - {each}\n" for each in assertions)
    return f"test_cases:\n- test_case: a\n  steps:\n  - user: pay\n    assertions:\n{listed}{more}"


async def test_assertions_hold_exactly_when_the_tracker_bears_them_out(read, tmp_path):
    with serving(lambda seen: REPLY if seen.method == "POST" else TRACKER) as server:
        config = write_project(tmp_path, f"bots: {{a: {{type: rasa, url: '{server.url}'}}}}")
        append_cases(tmp_path / "suites/a.yaml", read(e2e(*ASSERTIONS)))
        (play,) = await play_project(config)

    held = [verdict.held for verdict in play.turns[0].verdicts]
    assert dict(zip(ASSERTIONS, held, strict=True)) == ASSERTIONS


def test_stubbed_actions_are_listed_and_mean_side_effects(read, listed):
    text = e2e("pattern_clarification_contains: [a]", more="stub_custom_actions: {pay: {}}\n")

    assert read(text)[-1].side_effects
    assert "no such condition" in listed(text)[6]
    assert "the real actions will run" in listed(text)[7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("test_cases:\n- test_case: a\n", "log:2: this test case has no `steps`"),
        ("test_cases:\n- steps:\n  - user:\n", "log:3: `user` needs a text"),
        ("test_cases: [a]\n", "log:1: `test_cases` needs a list of keys with values"),
    ],
)
def test_a_faulty_test_is_refused_with_its_line(refusal, text, message):
    assert refusal(text).startswith(message)
