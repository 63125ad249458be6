"""`serve --once`, and the commands that work on what it stored."""

import re
import sqlite3
from contextlib import closing

import httpx
import orjson
import pytest

from tests.support.daemons import values
from tests.support.projects import botcanary, write_project
from tests.support.watching import START, suite


@pytest.fixture
def cron(switched, tmp_path, time_machine, monkeypatch):
    """Runs a command on a project with two cases. `serve` comes five minutes after the last."""
    monkeypatch.setattr("monitor.daemon.logs.configure", lambda *_, **__: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    time_machine.move_to(START)
    config = switched.config("regression: {confirm_for: 0, resolve_after: 0}")
    path = write_project(tmp_path, config, s=suite("a", ("pay", "side_effects: true")))

    def command(name, *arguments, after=300):
        if name == "serve":
            time_machine.shift(after)
            arguments = "--once", *arguments
        return botcanary(name, "-c", path, *arguments)

    return command


@pytest.fixture
def paged(cron, switched):
    assert [cron("serve").exit_code for _ in range(6)] == [0] * 6
    switched.broken = {"a"}
    assert cron("serve").exit_code == 1
    (alert,) = switched.alerts
    return alert


def test_once_confirms_alerts_and_resolves_as_the_daemon_does(cron, switched, paged, tmp_path):
    heard = len(switched.heard)
    assert cron("serve", "--textfile", tmp_path / "m.prom", after=0).exit_code == 1
    assert len(switched.heard) == heard  # nothing was due
    assert switched.heard.count("pay") == 7
    assert values((tmp_path / "m.prom").read_text(), "incident_open", case="a") == [1]
    switched.broken = ()
    assert any(cron("serve").exit_code == 0 for _ in range(20))
    assert [(a["id"], a["status"]) for a in switched.alerts[1:]] == [(paged["id"], "resolved")]


def test_once_pushes_to_a_real_pushgateway(cron, pushgateway):
    assert cron("serve", "--pushgateway", pushgateway.url).exit_code == 0
    pushed = httpx.get(f"{pushgateway.url}/metrics", trust_env=False).text
    assert values(pushed, "suite_pass_ratio", job="botcanary") == [1]


def test_once_does_not_exit_0_when_it_could_not_report(cron, tmp_path):
    assert cron("serve", "--textfile", tmp_path / "no/folder/m.prom").exit_code == 3


def test_status_leads_from_the_incident_to_its_conversation(cron, paged):
    shown = cron("status").output
    assert f"REGRESSION {paged['id']} on support" in shown
    assert re.search(r"support +s +incident +1/2", shown)
    play = re.search(r"s/a +usually 100%, now 0% +botcanary show (\w+)", shown)[1]
    for wanted in (play, f"botcanary-{play}", paged["id"], "s/a"):
        assert "expected contains: fine  <- FAILED" in cron("show", wanted).output
    assert orjson.loads(cron("show", play, "--json").stdout)["outcome"] == "fail"
    assert orjson.loads(cron("status", "--json").stdout)["suites"][0]["pass_ratio"] == 0.5
    assert cron("show", "nothing").exit_code == 2


def test_an_incident_is_shown_with_the_changes_near_its_onset(cron, paged, time_machine):
    time_machine.shift(60)
    cron("mark", "release 2.14")
    assert re.search(
        r"changed 1m\w* after it began: release 2.14", cron("show", paged["id"]).output
    )


def test_status_does_not_look_healthy_when_nothing_runs(cron, time_machine):
    assert cron("status").exit_code == 3
    cron("serve")
    time_machine.shift(3600)
    shown = cron("status").output
    assert "Is `serve` running?" in shown
    assert re.search(r"s +overdue", shown)


def test_replay_sends_the_words_again_and_asks_before_side_effects(cron, switched, paged):
    replay = paged["details"][0]["evidence"]["replay"].split()[1:]
    assert cron(*replay).exit_code == 1
    switched.broken = ()
    assert cron(*replay).exit_code == 0
    switched.heard.clear()
    assert (cron("replay", "s/pay").exit_code, switched.heard) == (2, [])
    assert (cron("replay", "s/pay", "--yes").exit_code, switched.heard) == (0, ["pay"])


def test_pause_and_silence_are_listed_with_their_reasons_until_resumed(cron, switched):
    cron("serve")
    assert cron("pause", "--for", "2h", "-r", "load test", "--suite", "s").exit_code == 0
    assert cron("silence", "--for", "2h", "-r", "known", "--case", "a").exit_code == 0
    switched.heard.clear()
    cron("serve")
    assert switched.heard == []
    assert re.search(r"pause \w+ of suite s until .*: load test", cron("status").output)
    assert cron("resume").output == "ended the pause of suite s\n"
    assert "is a silence of case a" in cron("resume").output
    assert cron("resume", "--silences").exit_code == 0
    cron("serve")
    assert sorted(switched.heard) == ["a", "pay"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["silence", "--for", "2h", "-r", "x", "--case", "pey"], "did you mean `pay`?"),
        (["silence", "--for", "2", "-r", "x"], "not a duration"),
        (["pause", "--for", "2h", "-r", " "], "give a reason"),
        (["accept", "-r", "x"], "name what to accept"),
        (["accept", "-r", "x", "--case", "a"], "no open incident holds case a"),
        (["mark", "v2", "--bot", "suport"], "did you mean `support`?"),
    ],
)
def test_a_mistaken_command_is_refused_with_its_cause(cron, arguments, cause):
    cron("serve")
    result = cron(*arguments)
    assert (result.exit_code, cause in result.output) == (2, True)


def test_a_mark_shows_as_a_change(cron):
    assert cron("mark", "release \x1b[2J2.14").exit_code == 0
    assert r"on support: release \x1b[2J2.14" in cron("status").output


def test_calibrate_teaches_a_baseline_and_counts_in_no_rate(cron, switched):
    assert cron("calibrate", "s", "--times", 12).exit_code == 2  # one case has side effects
    result = cron("calibrate", "s", "--times", 12, "--case", "a")
    assert re.search(r"s/a +12/12 +100%", result.output)
    (standing,) = orjson.loads(cron("status", "--json").stdout)["suites"]
    assert (standing["pass_ratio"], switched.heard) == (None, ["a"] * 12)


def test_validate_prints_the_cost_and_sends_nothing(cron, switched, tmp_path):
    result = cron("validate")
    assert re.search(r"support +s +2 +5m +576 +at most [\d,]+ +\d+m", result.output)
    assert (result.exit_code, switched.heard, list(tmp_path.glob("*.db"))) == (0, [], [])


def test_once_exits_3_for_an_inconclusive_case_beside_a_failing_one(cron, switched, tmp_path):
    cases = ("unknown", "lock: '{{ 1 / 0 }}'"), ("pay", "side_effects: true")
    cron("serve")
    (tmp_path / "suites/s.yaml").write_text(suite(*cases))
    switched.broken = {"pay"}
    assert cron("serve").exit_code == 3
    shown = cron("status").output
    play = re.search(r"fail: s/pay on support +condition +botcanary show (\w+)", shown)[1]
    assert "<- FAILED" in cron("show", play).output
    assert re.search(r"inconclusive: s/unknown on support +template", shown)


def test_a_crash_of_once_does_not_read_as_an_incident(cron, monkeypatch):
    monkeypatch.setattr("monitor.watch.committing.decide", None)
    assert cron("serve").exit_code == 3


def test_status_says_when_serve_was_last_active_before_a_rare_suite_is_overdue(
    cron, tmp_path, time_machine
):
    (tmp_path / "suites/s.yaml").write_text(suite("a", schedule="300d"))
    cron("serve")
    assert "last active" not in cron("status").output
    time_machine.shift(7200)
    assert re.search(r"`serve` was last active at .* \(2h ago\)", cron("status").output)


def test_on_call_needs_no_secret_and_can_pause_past_a_bad_edit(cron, tmp_path):
    cron("serve")
    path, pause = tmp_path / "monitor.yaml", ("pause", "--for", "1h", "-r", "x")
    path.write_text(path.read_text() + "\nvars: {key: '${NOT_IN_THIS_SHELL}'}\n")
    assert [cron(*each).exit_code for each in (["status"], ["show", "s/a"], pause)] == [0, 0, 0]
    path.write_text(path.read_text() + "regresion: {}\n")
    assert [cron(*each).exit_code for each in (["status"], pause, ["resume"])] == [2, 0, 0]
    assert "ignored: " in cron(*pause).stderr
    path.write_text(path.read_text() + "storage: ${NOT_IN_THIS_SHELL}\n")
    assert cron(*pause).exit_code == 2


def test_a_pause_in_a_store_that_no_daemon_has_used_says_so(cron):
    assert "is this the right store?" in cron("pause", "--for", "1s", "-r", "x").stderr
    cron("serve")
    assert cron("pause", "--for", "1s", "-r", "x").stderr == ""


def test_an_id_that_is_no_text_is_not_found(cron):
    cron("serve")
    assert cron("show", "\udcff").exit_code == 2


def test_replay_holds_the_cases_lock_in_the_store(cron, switched, tmp_path):
    (tmp_path / "suites/s.yaml").write_text(suite(("a", "lock: anna")))
    cron("serve")
    held = []

    def handler(seen):
        with closing(sqlite3.connect(tmp_path / "botcanary.db")) as db:
            held.extend(db.execute("SELECT 1 FROM leases WHERE name LIKE 'lock %'"))
        return switched(seen)

    switched.server.handler = handler
    assert (cron("replay", "s/a").exit_code, len(held)) == (0, 1)


def test_calibrate_spares_a_bot_that_is_down_or_paused(cron, switched):
    switched.broken = {"a"}
    assert cron("calibrate", "s", "--case", "a", "--times", 3).exit_code == 1
    switched.status, switched.heard = 503, []
    result = cron("calibrate", "s", "--case", "a")
    assert (result.exit_code, len(switched.heard), "http_status" in result.output) == (3, 5, True)
    cron("pause", "--for", "1h", "-r", "load test")
    result = cron("calibrate", "s", "--case", "a")
    assert (result.exit_code, len(switched.heard), "load test" in result.output) == (2, 5, True)
