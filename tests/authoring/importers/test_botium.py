import pytest

from monitor.authoring.importers.formats import read_files
from monitor.authoring.importers.source import Speakers


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Hello", [{"contains": "Hello"}]),
        ("!Sorry", [{"not": {"contains": "Sorry"}}]),
        ("!!Hey", [{"contains": "!Hey"}]),
        ("??Hey", [{"contains": "?Hey"}]),
        ("?Maybe", []),
        ("It costs * (net)", [{"matches": r"(?is)It costs.*\(net\)"}]),
        ("Hello $name", [{"contains": "Hello"}]),
        (r"BUTTONS a\|1|b", [{"button": "a|1"}, {"button": "b"}]),
        ("!BUTTONS a|b", [{"not": {"button": "a"}}, {"not": {"button": "b"}}]),
        ("INTENT greet", [{"intent": "greet"}]),
        ("JSON_PATH $.a | b", [{"response": {"$.a": {"contains": "b"}}}]),
        ("TEXT_CONTAINS_ANY_IC a|b", [{"contains_any": ["a", "b"]}]),
        ("ENTITY_VALUES a", []),
    ],
)
def test_bot_lines_become_conditions(conditions, line, expected):
    assert conditions(f"a\n#me\nhi\n#bot\n{line}\n") == [expected]


def test_buttons_are_pressed_by_title_and_payloads_are_sent(said):
    text = "#me\nBUTTON /go|Go\n#bot\nBUTTONS Yes\n#me\nBUTTON Yes\n#me\nBUTTON /stop\n"
    assert said(text) == [[{"press": "Go"}, {"press": "Yes"}, "/stop"]]


@pytest.mark.parametrize("lines", ["", "\n", "PAUSE 5\n"])
def test_an_empty_first_section_sends_an_empty_message(said, lines):
    assert said(f"#me\n{lines}#bot\nWelcome\n") == [["{{ '' }}"]]


def test_what_has_no_counterpart_is_listed(listed):
    text = "a\n#bot\nWelcome\n#me\nhi\nPAUSE 5\n#bot\n?Maybe\n#me\nMEDIA a.png\n#bot\nNice\n"
    assert listed(text) == {
        3: "not imported (no user message comes before it): Welcome",
        6: "not imported (there is nothing like it here): PAUSE 5",
        8: "not imported (it is optional): ?Maybe",
        10: "not imported (there is nothing like it here): MEDIA a.png",
        12: "not imported (it answers a message that was not imported): Nice",
    }


@pytest.mark.parametrize("include", ["INCLUDE Agree", "#include Agree", "#include\nAgree"])
@pytest.mark.parametrize("given", ["main.convo.txt", "."])
def test_partials_and_utterances_are_filled_in(tmp_path, include, given):
    (tmp_path / "main.convo.txt").write_text(f"Main\n#me\ncancel\n{include}\n#bot\nYES\n")
    (tmp_path / "a.pconvo.txt").write_text("Agree\n#bot\nSure?\n#me\nYES\n")
    (tmp_path / "b.utterances.txt").write_text("YES\nyes\nok\n")

    (draft,) = [d for each in read_files([tmp_path / given], Speakers()) for d in each.drafts]

    assert [(turn.user, turn.items) for turn in draft.turns] == [
        ("cancel", [{"contains": "Sure?"}]),
        ({"one_of": ["yes", "ok"]}, [{"contains_any": ["yes", "ok"]}]),
    ]


def test_a_missing_or_circular_partial_is_refused(refusal, tmp_path):
    assert refusal("#me\na\nINCLUDE B\n").startswith("log:3: no .pconvo.txt file is called `B`")
    (tmp_path / "b.pconvo.txt").write_text("B\n#include B\n")
    assert refusal("#me\na\nINCLUDE B\n") == "b.pconvo.txt:2: `B` includes itself"


def test_partials_that_multiply_are_refused(refusal, tmp_path):
    for n in range(10):
        (tmp_path / f"{n}.pconvo.txt").write_text(f"P{n}\n" + f"#include P{n + 1}\n" * 10)
    (tmp_path / "last.pconvo.txt").write_text(f"P10\n#me\n{'a' * 10_000}\n")
    assert "expand past the limit" in refusal("#include P0\n")


def test_a_convo_without_sections_is_refused(refusal):
    assert "a.convo.txt:2: no section starts" in refusal("a\n# me\nhi\n", "a.convo.txt")
