import json

import pytest

HELLO = [{"role": "user", "content": "hello"}]


def user(text, intent=None):
    return {"event": "user", "text": text, "parse_data": {"intent": {"name": intent}}}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([HELLO, HELLO], indent=2),
        json.dumps([{"messages": HELLO}] * 2),
        f"{json.dumps({'messages': HELLO})}\n\n" * 2,
        f"{json.dumps(HELLO)}\n" * 2,
    ],
)
def test_several_conversations_become_several_cases(said, text):
    assert said(text) == [["hello"], ["hello"]]


@pytest.mark.parametrize(
    "call",
    [
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "1", "function": {"name": "find", "arguments": '{"id": 42}'}}],
        },
        {"role": "assistant", "function_call": {"name": "find", "arguments": '{"id": 42}'}},
        {"type": "function_call", "call_id": "1", "name": "find", "arguments": '{"id": 42}'},
    ],
)
def test_tool_calls_become_conditions(conditions, call):
    messages = [{"role": "user", "content": [{"type": "text", "text": "order 42"}]}, call]
    assert conditions(json.dumps(messages)) == [[{"tool": {"name": "find", "args": {"id": 42}}}]]


def test_what_is_no_user_text_is_listed(listed):
    lines = [
        [{"role": "system", "content": "Be kind"}],
        [{"role": "user", "content": ["look", {"type": "image_url"}]}],
        {"messages": HELLO, "tools": []},
    ]
    assert listed("\n".join(map(json.dumps, lines))) == {
        1: "not imported (it is neither the user's nor the bot's): system: Be kind",
        2: 'not imported (it is not text): {"type":"image_url"}',
        3: "not imported (a case has no place for these keys): tools",
    }


def test_a_tracker_gives_the_state_after_each_turn(conditions):
    events = [
        {"event": "action", "name": "action_session_start"},
        {"event": "session_started"},
        user("/move", "move"),
        {"event": "flow_started", "flow_id": "move"},
        {"event": "flow_started", "flow_id": "pattern_collect_information"},
        {"event": "action", "name": "action_listen"},
        user("to 01067"),
        {"event": "slot", "name": "zip", "value": "01067"},
        {"event": "action", "name": "action_save"},
        {"event": "flow_completed", "flow_id": "move"},
        {"event": "slot", "name": "zip", "value": None},
    ]
    assert conditions(json.dumps({"sender_id": "a", "events": events})) == [
        [{"flow": "move"}, {"intent": "move"}],
        [{"data": {"zip": "01067"}}, {"tool": "action_save"}],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"messages": []}\n{"messages": []}\n{"messages": [}', "log:3: not valid JSON"),
        ('{"messages": []}\n{"messages": 5}', "log:2: at messages: `messages` needs a list"),
        ('{"messages": [{"content": "a"}]}', "log: message 1: `role` is missing"),
        ('{"rows": []}', "log: this JSON is not OpenAI `messages`"),
        ("[" * 900 + "]" * 900, "log:1: nested deeper than the limit"),
    ],
)
def test_faulty_json_is_refused_with_its_place(refusal, text, message):
    assert refusal(text).startswith(message)
