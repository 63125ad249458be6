import pytest

from monitor.records.outcomes import Outcome, pass_ratio
from monitor.records.text import as_text, count, one_line, printable


def test_control_characters_are_spelled_out():
    assert printable("a\x1b[2J\x00\u202e\ud800\r\n\tb") == "a\\x1b[2J\\x00\\u202e\\ud800\n\tb"


@pytest.mark.parametrize(
    ("text", "line"), [("a \n b", "a b"), ("abcdefgh", "abcd…"), ("a" + " " * 50 + "b", "a…")]
)
def test_one_line_shows_that_it_was_cut(text, line):
    assert one_line(text, 5) == line


def test_values_other_than_text_are_json():
    assert [as_text(v) for v in ("ü", None, True, {"a": [1]})] == ["ü", "null", "true", '{"a":[1]}']


def test_counts_agree_with_their_noun():
    assert (count(1, "case"), count(1200, "case")) == ("1 case", "1,200 cases")


def test_the_pass_ratio_leaves_out_inconclusive_plays():
    assert pass_ratio({Outcome.PASS: 1, Outcome.ERROR: 1, Outcome.INCONCLUSIVE: 8}) == 0.5
    assert pass_ratio({Outcome.INCONCLUSIVE: 8}) is None
