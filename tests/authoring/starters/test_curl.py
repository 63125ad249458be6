import random
import shlex
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.authoring.draft import AuthoringError
from monitor.authoring.starters.curl import MAX_LENGTH, Curl, parse_curl
from monitor.authoring.starters.entries import config_yaml
from monitor.authoring.starters.proposal import from_curl
from monitor.config.document import Document

URL = "https://bot.example.com/chat?a=1&b=2"
BODY = '{"message":"it\'s \\"ü\\"!"}'
BASH = rf"""curl '{URL}' \
  -H 'x-key: k' \
  --data-raw $'{{"message":"it\'s \\"\u00fc\\"\u0021"}}' \
  --compressed
"""
COPIES = {
    "bash": BASH,
    "cmd": r"""curl ^"https://bot.example.com/chat?a=1^&b=2^" ^
  -H ^"x-key: k^" ^
  --data-raw ^"^{^\^"message^\^":^\^"it's ^\^\^\^"ü^\^\^\^"^!^\^"^}^"
""",
    "typed": f"$ curl -sSH'x-key: k' -m 5 {URL} -d {shlex.quote(BODY)} | jq .",
    "windows": BASH.replace("\n", "\r\n"),
    "script": f"#!/bin/sh\n# It's our bot.\n{BASH}# That's all.\n",
    "fenced": f"The request:\n```sh\n{BASH}```\n",
}


@pytest.mark.parametrize("copy", COPIES)
def test_a_command_is_read_however_it_was_copied(copy):
    assert parse_curl(COPIES[copy]) == Curl({"x-key": "k"}, [BODY], {"--url": URL})


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("Invoke-WebRequest -Uri x", "this is not a curl command"),
        ("curl -d x=1", "has no URL"),
        (f"curl '{URL}", "never closed"),
        (f"curl {URL} -H", "lacks its value"),
        (f"curl {URL} -F a=b", "`--form` is not supported"),
        (f"curl {URL} -d @body.json", "in a file"),
        (f"curl {URL} -H “a: b”", "straight quotation marks"),
        (BASH * 2, "more than one request"),
        ("curl " + "a" * MAX_LENGTH, "longer than the limit"),
    ],
    ids=range(9),
)
def test_a_faulty_command_is_refused_with_its_cause(command, message):
    with pytest.raises(AuthoringError, match=message):
        parse_curl(command)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("a ü'\"\\$#|;&\n`{", min_size=1))
def test_whatever_a_shell_quotes_comes_out_unchanged(data):
    assert parse_curl(shlex.join(["curl", URL, "-d", data])).data == [data]


@pytest.mark.parametrize("copy", COPIES)
def test_a_damaged_command_is_refused_or_gives_yaml(tmp_path, copy):
    chance, proposed = random.Random(1), 0
    pieces = [*"\"'{}[]:,#@?^\\\n \x00", "{{", "${", "null", "-u", ""]
    for _ in range(100):
        text = list(COPIES[copy])
        for _ in range(chance.randint(1, 2)):
            text[chance.randrange(len(text))] = chance.choice(pieces)
        with suppress(AuthoringError):
            entry = from_curl(parse_curl("".join(text))).entry()
            assert Document(tmp_path, config_yaml("b", entry).encode()).problems == []
            proposed += 1
    assert proposed
