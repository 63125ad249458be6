import re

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
