import re

from monitor.records.outcomes import Reason
from monitor.records.plays import Exchange, Play, Reply, TurnResult, Verdict
from monitor.web.report import as_html
from tests.support.projects import botcanary, write_project
from tests.support.watching import suite


def test_the_report_is_one_file_with_the_failures_first_and_open(switched, tmp_path):
    switched.broken, switched.model = {"b"}, "<script>\x1b[2J"
    path = write_project(tmp_path, switched.config(), s=suite("a", "b"))
    assert botcanary("run", "-c", path, "--html", tmp_path / "out.html").exit_code == 1
    page = (tmp_path / "out.html").read_text("utf-8")
    assert "1 of 2 plays passed" in page
    plays = re.findall(r'class="play"( open)?>.*?<strong>(.+?)<', page, re.DOTALL)
    assert plays == [(" open", "s/b"), ("", "s/a")]
    assert r"&lt;script&gt;\x1b[2J" in page
    assert not re.search(r"<script|src=|href=|url\(|@import", page)


def test_a_conversation_shows_the_judges_reason_and_the_timings():
    verdicts = [
        Verdict("judge", False, "judge: polite", "It insults the customer.", judged=True),
        Verdict("http", None, "http: /address", "no answer", Reason.BACKEND),
    ]
    exchanges = [Exchange("hi", Reply("go away", latency=1.5, first_token=0.25))]
    play = Play("1", "bot", "s", "c", "", 0, reason=Reason.CONDITION, greeting=Reply("Welcome"))
    play.turns, play.teardown_error = [TurnResult(exchanges, verdicts)], "HTTP 500"
    text = re.sub(r"<[^>]*>", "", as_html([play]))
    assert "judge: It insults the customer." in text
    assert "1.5s, first token after 250ms" in text
    assert "undecided" in text
    assert "Welcome" in text
    assert "left behind: HTTP 500" in text
