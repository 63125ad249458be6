import json
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from monitor.records.plays import Exchange, Play, Reply, TurnResult
from monitor.records.runs import Run, RunKind
from monitor.store import runs
from monitor.store.store import Store
from tests.support.projects import botcanary, http_bot, write_project
from tests.support.servers import serving

CONVO = "Order\n#me\nI am jo@example.com\n#bot\nHello\nINTENT greet\n#me\nBUTTON /go|Go\n"
SUITE = "cases: [{name: a, turns: [{user: hi, conditions: [flow: FLOW]}]}]"
WITH_FLOW = "{text: $.reply, flow: $.flow}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.convo.txt").write_text(CONVO)


def first_turn(text):
    return yaml.safe_load(text)["cases"][0]["turns"][0]


def test_it_works_without_a_monitor_yaml_and_points_out_personal_data():
    result = botcanary("import", "a.convo.txt", "-o", "suites/new.yaml")
    text = Path("suites/new.yaml").read_text()

    assert result.exit_code == 0
    assert first_turn(text)["conditions"] == [{"contains": "Hello"}, {"intent": "greet"}]
    assert "suites/new.yaml:4: e-mail address jo@example.com" in result.stderr
    assert "jo@example.com" in text.splitlines()[3]


def test_what_the_bot_does_not_expose_is_listed_and_left_as_a_comment(tmp_path):
    write_project(tmp_path, http_bot("http://127.0.0.1:1"))
    result = botcanary("import", "a.convo.txt", "-o", "suites/new.yaml")
    text = Path("suites/new.yaml").read_text()

    note = "not imported (the bot `support` does not expose `intent`): intent: greet"
    assert f"a.convo.txt:2: {note}" in result.stderr
    assert f"- contains: Hello\n          # {note}\n      - user: Go\n" in text
    assert botcanary("validate").exit_code == 0


def test_one_faulty_file_means_that_nothing_is_written():
    Path("b.json").write_text("{")
    result = botcanary("import", "a.convo.txt", "b.json", "c.txt", "-o", "new.yaml")

    assert result.exit_code == 2
    assert "b.json:1: not valid JSON" in result.stderr
    assert "c.txt: cannot be read" in result.stderr
    assert not Path("new.yaml").exists()


def test_importing_twice_needs_another_name():
    command = "import", "a.convo.txt", "-o", "new.yaml"
    codes = [botcanary(*command, *more).exit_code for more in ([], [], ["--name", "again"])]
    assert codes == [0, 2, 0]


def test_a_file_without_a_user_message_gives_no_suite():
    Path("b.txt").write_text("#bot\nHello\n")
    result = botcanary("import", "b.txt", "-o", "new.yaml")

    assert result.exit_code == 2
    assert "no user message to send" in result.stderr


@pytest.mark.parametrize(("flow", "expected"), [("start", [{"flow": "start"}]), ("other", None)])
def test_a_played_turn_gives_conditions_only_if_it_passed(tmp_path, flow, expected):
    with serving(lambda _: {"reply": "Hello", "flow": "start"}) as server:
        config = http_bot(server.url, reply=WITH_FLOW)
        write_project(tmp_path, config, old=SUITE.replace("FLOW", flow))
        printed = botcanary("run", "--json").stdout
    Path("run.json").write_text(printed)
    Path("play.json").write_text(json.dumps(json.loads(printed)["plays"][0]))

    for file in "run.json", "play.json":
        result = botcanary("import", file)
        assert first_turn(result.stdout).get("conditions") == expected
        assert result.stdout.count("expected flow: other") == (expected is None)


def test_a_stored_conversation_is_found_by_its_id(tmp_path):
    write_project(tmp_path, http_bot("http://127.0.0.1:1", reply=WITH_FLOW))
    turn = TurnResult([Exchange("hi", Reply("Hello", flow="start"))])
    play = Play("0123456789abcdef", "support", "s", "c", "session", 1.0, turns=[turn])
    with closing(Store(str(tmp_path / "botcanary.db"))) as store, store.writing() as db:
        runs.add(db, Run("run", "support", "s", RunKind.RERUN, 1.0), [play])

    result = botcanary("import", play.id)

    assert "no conversation with this id" in botcanary("import", "f" * 16).stderr
    assert first_turn(result.stdout) == {"user": "hi", "conditions": [{"flow": "start"}]}
