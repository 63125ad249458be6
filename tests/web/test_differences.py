from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.web.differences import marked

TEXTS = st.text("ab ,\nü")


@settings(derandomize=True, deadline=None)
@given(TEXTS, TEXTS)
def test_marking_loses_no_text(text, other):
    assert "".join(piece for piece, _ in marked(text, other)) == text


def test_only_the_words_that_differ_are_marked():
    pieces = marked("zip is 01076 now", "zip is 01067 now")
    assert pieces == [("zip is ", False), ("01076 ", True), ("now", False)]


def test_a_huge_text_is_cut_and_says_so():
    *_, (ending, _) = marked("a " * 500_000, "b " * 500_000)
    assert ending == " … and 980,000 more characters"
