import json
import signal
import sys
from xml.etree import ElementTree

import pytest
from aiohttp import web

from tests.support.processes import Process, eventually
from tests.support.projects import botcanary, http_bot, write_project
from tests.support.servers import serving
from tests.support.stage import one_case, staged

SUITE = """
    cases:
      - {name: good, tags: smoke, turns: [{user: hi, conditions: {equals: hi}}]}
      - {name: wrong, turns: [{user: hi}, {user: two, conditions: {equals: three}}]}
      - {name: unsure, turns: [{user: '{{ 1 / 0 }}'}]}
"""


@pytest.fixture
def stage(tmp_path):
    with staged(tmp_path) as stage:
        yield stage


@pytest.mark.parametrize(
    ("filters", "code"),
    [
        ("--tag smoke", 0),
        ("--case wrong --case unsure", 1),
        ("--case good --case unsure", 3),
        ("--case godo", 2),
        ("gone.yaml", 2),
    ],
)
def test_exit_codes(stage, filters, code):
    assert botcanary("run", "-c", stage.write(SUITE), *filters.split()).exit_code == code
    assert bool(stage.said) == (code != 2)


def test_bad_configuration_sends_nothing_and_empties_the_last_report(stage):
    report = stage.folder / "junit.xml"
    report.write_text("<testsuites/>")
    result = botcanary("run", "-c", stage.write(SUITE + "      - {}"), "--junit", report)
    assert (result.exit_code, result.stdout, stage.said, report.read_text()) == (2, "", [], "")
    assert "s.yaml:5: `name` is missing" in result.stderr


def test_a_suite_is_not_taken_for_the_name_of_a_report(stage):
    config, suite = stage.write(SUITE), stage.folder / "suites/s.yaml"
    assert botcanary("run", "-c", config, "--junit", suite).exit_code == 2
    assert "cases" in suite.read_text()


def test_a_failure_shows_the_turn_the_expectation_and_the_transcript(stage):
    output = botcanary("run", "-c", stage.write(SUITE), "--repeat", 2).stdout
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert lines[:8] == [
        "FAIL s/wrong on support",
        "turn 2: expected equals: three",
        *("turn 1", "user hi", "bot hi", "turn 2", "user two", "bot two"),
    ]
    assert lines.count("observed two") == 1
    assert "s 2/4 passed, 2 inconclusive" in lines
    assert lines[-1].startswith("2 passed, 2 failed, 2 inconclusive in ")


def test_a_bot_that_is_down_is_shown_once(stage):
    stage.bot = lambda _: web.Response(status=503)
    output = botcanary("run", "-c", stage.write(SUITE)).stdout
    assert (output.count("HTTP 503"), output.count("and 1 more play like it")) == (1, 1)


def test_json_and_junit_tell_the_same_story_whatever_the_bot_says(stage):
    said = "<b>]]>\x1b[2J\x00"
    stage.bot = lambda seen: {"reply": "hi" if seen.json["message"] == "hi" else said}
    report = stage.folder / "out/junit.xml"
    result = json.loads(
        botcanary("run", "-c", stage.write(SUITE), "--json", "--junit", report).stdout
    )
    assert [play["outcome"] for play in result["plays"]] == ["pass", "fail", "inconclusive"]
    assert result["summary"]["pass_ratio"] == 0.5
    assert result["plays"][1]["turns"][1]["verdicts"][0]["observed"] == said
    root = ElementTree.parse(report).getroot()
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert "<b>]]>\\x1b[2J\\x00" in root.find("testsuite/testcase[@name='wrong']/failure").text


@pytest.mark.parametrize("keys", ["side_effects: true", "teardown: {backend: shop}"])
def test_side_effects_are_repeated_only_on_request(stage, keys):
    config = stage.write(one_case(f"{keys}, turns: [{{user: a}}]"))
    refused = botcanary("run", "-c", config, "--repeat", 2)
    assert (refused.exit_code, stage.said) == (2, [])
    assert botcanary("run", "-c", config, "--repeat", 2, "--yes").exit_code == 0
    assert stage.said == ["a", "a"]


def test_several_bots_stand_side_by_side(tmp_path):
    with serving(lambda s: {"reply": "hi"} if s.path == "/a" else web.Response(status=503)) as bot:
        other = http_bot(f"{bot.url}/b").replace("bots:\n  support", "  staging")
        suite = "bot: [support, staging]\n" + one_case("turns: [{user: hi}]")
        result = botcanary(
            "run", "-c", write_project(tmp_path, http_bot(f"{bot.url}/a") + other, s=suite)
        )
    assert result.stdout.splitlines()[-5:-2] == [
        "      support      staging",
        "s     1/1 passed   0/1 passed",
        "  c   1/1 passed   0/1 passed",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_stopped_run_sends_its_teardown(stage, stop):
    stage.bot = lambda _: eventually(lambda: stage.shop_calls)
    config = stage.write(one_case("turns: [{user: a}], teardown: {backend: shop}"))
    with Process(
        *(sys.executable, "-m", "monitor", "run", "-c", config),
        stop_signal=stop,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell may ignore it
    ) as process:
        process.wait_until(lambda: stage.said)
        assert process.stop() == 128 + stop
    assert stage.shop_calls == ["GET /shop"]


def test_the_usage_line_names_its_argument_plainly():
    assert "run [OPTIONS] [SUITE_FILE]...\n" in botcanary("run", "--help").stdout
