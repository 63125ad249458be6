import json
import shlex

import pytest

from monitor.authoring.draft import AuthoringError
from monitor.authoring.starters.curl import parse_curl
from monitor.authoring.starters.proposal import from_curl

URL = "https://bot.example.com/chat"
MESSAGE, SESSION = "{{ message }}", "{{ session_id }}"
UUID = "3f9c2a7d-81b0-4e65-8a7d-3f9c2a7d81b0"


def proposed(body, *more, url=URL, typed=None):
    return from_curl(parse_curl(shlex.join(["curl", url, "-d", json.dumps(body), *more])), typed)


def said(role, text):
    return {"id": "m1", "role": role, "parts": [{"text": text}]}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            {"sender": "me", "message": "hi", "n": 1},
            {"sender": SESSION, "message": MESSAGE, "n": 1},
        ),
        ({"threadId": UUID, "q": "hi"}, {"threadId": "{{ session_uuid }}", "q": MESSAGE}),
        (
            {"conversation": {"id": "c1"}, "user": {"id": "u1"}, "text": "hi"},
            {"conversation": {"id": SESSION}, "user": {"id": "u1"}, "text": MESSAGE},
        ),
        ({"chat_id": None, "text": "hi"}, {"chat_id": "{{ conversation_id }}", "text": MESSAGE}),
        ({"messages": [{"role": "user", "content": "hi"}]}, {"messages": "{{ history }}"}),
        (
            {"id": "c1", "messages": [said("assistant", "Welcome"), said("user", "hi")]},
            {"id": SESSION, "messages": [said("user", MESSAGE) | {"id": "{{ message_uuid }}"}]},
        ),
    ],
)
def test_the_message_and_the_session_become_templates(body, expected):
    proposal = proposed(body)
    assert (proposal.settings["body"], proposal.message) == (expected, "hi")


def test_a_conversation_in_the_path_becomes_a_template():
    url = proposed({"message": "hi"}, url=f"{URL}s/{UUID}/messages").settings["url"]
    assert url == URL + "s/{{ session_uuid }}/messages"


def test_a_message_under_an_unusual_key_has_to_be_named():
    with pytest.raises(AuthoringError, match="--message"):
        proposed({"frage": "hi"})
    assert proposed({"frage": "hi"}, typed="hi").settings["body"] == {"frage": MESSAGE}


@pytest.mark.parametrize(
    ("url", "more", "body"),
    [
        (URL, ["-H", "Authorization: Bearer hunter2"], {}),
        (URL, ["-H", "X-Api-Key: hunter2"], {}),
        (URL, ["-H", "X-CSRF: hunter2"], {}),
        (URL, ["-b", "login=hunter2"], {}),
        (URL, ["-u", "me:hunter2"], {}),
        (URL, ["-x", "me:hunter2@proxy.example.com"], {}),
        (URL, [], {"user": {"password": "hunter2"}}),
        (f"{URL}?code=hunter2", [], {}),
        (f"{URL}/hunter2-0123456789abcdef", [], {}),
        ("https://me:hunter2@bot.example.com", [], {}),
    ],
)
def test_a_secret_moves_to_a_variable(url, more, body):
    proposal = proposed({"session": "s", "message": "hi", **body}, *more, url=url)
    entry = proposal.entry()
    [variable] = entry.variables
    assert "hunter2" not in entry.yaml + entry.origins[variable]
    assert "hunter2" in proposal.credentials.values[variable]


def test_cookies_that_may_hold_the_conversation_are_left_out():
    entry = proposed({"message": "hi"}, "-b", "sid=1", "-H", "sec-fetch-mode: cors").entry()
    assert "headers" not in entry.yaml
    assert "cookies are left out" in entry.notes[0] and "no conversation" in entry.notes[1]
