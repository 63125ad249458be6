import sys
from types import SimpleNamespace

import pytest
import yaml

from monitor.cli import chat
from monitor.demo.bot import create_app
from monitor.demo.bot_dialogue import SupportBot
from monitor.demo.bot_entry import demo_settings
from tests.support.projects import botcanary
from tests.support.servers import serving_app

MOVE = "I have moved\nHauptstraße 5, 01067 Dresden\n/press yes\n"


@pytest.fixture(autouse=True)
def bot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bot = SupportBot(seed=1)
    with serving_app(create_app(bot)) as url:
        (tmp_path / "monitor.yaml").write_text(yaml.safe_dump({"bots": demo_settings(url)["bots"]}))
        yield bot


@pytest.fixture
def person(monkeypatch):
    terminal = SimpleNamespace(isatty=lambda: True)
    monkeypatch.setattr(chat, "sys", SimpleNamespace(**vars(sys) | {"stdin": terminal}))


def saved(folder, name="recorded"):
    return yaml.safe_load((folder / f"suites/{name}.yaml").read_text())["cases"]


def test_piped_input_shows_the_state_and_saves_a_case_that_passes():
    result = botcanary("chat", "-o", "suites/moved.yaml", "--check", input=MOVE)

    assert result.exit_code == 0
    assert "flow     address_change" in result.stdout
    assert "tools    update_address(" in result.stdout
    assert "This talks to the bot again" in result.stderr
    assert botcanary("run").exit_code == 0


def test_nothing_is_saved_unless_asked_for(tmp_path):
    assert botcanary("chat", input=MOVE).exit_code == 0
    assert not (tmp_path / "suites").exists()


def test_a_script_stops_when_the_bot_fails(bot, tmp_path):
    bot.drift.outage = True
    result = botcanary("chat", "--name", "a", input=MOVE)

    assert result.exit_code == 1
    assert "503" in result.stderr
    assert not (tmp_path / "suites").exists()


def test_a_mistyped_command_is_not_sent_to_the_bot(tmp_path):
    assert botcanary("chat", input="/svae\n").exit_code == 2
    botcanary("chat", input="//greet\n/save a\n/new\nhello\n/save b\n")
    assert [case["turns"][0]["user"] for case in saved(tmp_path)] == ["/greet", "hello"]


def test_a_person_ticks_conditions_and_can_correct_a_taken_name(person, tmp_path):
    first = "hello\n/save a\n\n\n\n/new\n"
    result = botcanary("chat", input=f"{first}I have moved\n/quit\ny\n2\n\na\n\nb\n\n")

    assert "2 [ ] intent: address_change" in result.stderr
    assert "already has a case called `a`" in result.stderr
    assert saved(tmp_path)[1] == {
        "name": "b",
        "turns": [{"user": "I have moved", "conditions": [{"flow": "address_change"}]}],
    }


def test_a_person_is_asked_before_the_bot_is_talked_to_again(person):
    declined = botcanary("chat", input="hello\n/check\n\n")
    agreed = botcanary("chat", input="hello\n/check\ny\n")

    assert "replays" not in declined.stderr
    assert "3 of 3 replays" in agreed.stderr


def test_a_read_only_suite_gets_the_case_printed(tmp_path):
    (tmp_path / "fixed.yaml").touch(0o444)
    result = botcanary("chat", "-o", "fixed.yaml", input="hello\n")

    assert result.exit_code == 2
    assert "- user: hello" in result.stdout
    assert "read-only" in result.stderr


@pytest.mark.parametrize("cases", ["", "cases: []", "cases: [{name: a, turn: []}]"])
def test_a_suite_that_does_not_load_still_redacts(tmp_path, cases):
    (tmp_path / "suites").mkdir()
    (tmp_path / "suites/private.yaml").write_text(f"redact: {{patterns: [Dresden]}}\n{cases}")
    (tmp_path / "suites/recorded.yaml").write_text("# nothing yet\n")
    result = botcanary("chat", "--name", "moved", input=MOVE)

    assert '"city":"[redacted]"' in result.stdout
    assert "city: Dresden" not in (tmp_path / "suites/recorded.yaml").read_text()
    assert [case["name"] for case in saved(tmp_path)] == ["moved"]


@pytest.mark.parametrize(
    "text", ["redact: {patterns: [", "redact: {patterns: ['(']}", "redakt: {}"]
)
def test_there_is_no_chat_while_a_suites_redaction_is_in_doubt(tmp_path, text):
    (tmp_path / "suites").mkdir()
    (tmp_path / "suites/private.yaml").write_text(text)
    result = botcanary("chat", input=MOVE)

    assert (result.exit_code, result.stdout) == (2, "")
    assert "private.yaml:" in result.stderr
