import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from tests.support.editor import marks
from tests.support.projects import botcanary, http_bot
from tests.support.stage import one_case

SUITES = sorted((Path(__file__).parents[2] / "suites").rglob("*.yaml"))
CONFIG = http_bot("https://bot.example.com", "concurrency: '${N}', error_when: oops")
SUITE = one_case("""
    critical: yes, turns: [{user: 01067, capture: {id: $.id}, conditions: [
        {not: {tool: {name: a, args: {b: 1}}}}, {contains: [1, true]}, {flow: null}]}]
""")


def test_the_command_prints_a_valid_schema():
    schema = json.loads(botcanary("schema", "suite").stdout)
    Draft202012Validator.check_schema(schema)
    assert schema["required"] == ["cases"]


def test_the_example_suites_are_not_marked():
    assert SUITES
    assert [mark for path in SUITES for mark in marks("suite", path.read_text("utf-8"))] == []


@pytest.mark.parametrize(
    ("file", "text", "key"),
    [("monitor", CONFIG, key) for key in ("bots", "http,", "url", "text", "concurrency")]
    + [("suite", SUITE, key) for key in ("cases", "user", "conditions", "not", "tool", "args")],
)
def test_a_misspelt_key_is_marked(file, text, key):
    assert marks(file, text) == []
    assert marks(file, text.replace(key, f"x{key}", 1))
