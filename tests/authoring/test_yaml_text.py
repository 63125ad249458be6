import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.authoring.draft import Draft, DraftTurn, Note, literal
from monitor.authoring.yaml_text import case_yaml
from monitor.config.reader import YamlReader
from monitor.config.templates import Template

PIECES = [*"a1 :#-'\"\\{}[],?!&*%@`\n\r\t\x00\x85\u2028\ufeff\xa0ß😀", "{{", "}}", "${", "yes"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)


def assert_reads_back(text):
    items = [Note(text), {"data": {text: literal(text), "long": [text] * 9}}]
    written = case_yaml(Draft("x", [DraftTurn(literal(text), items)]))
    reader = YamlReader(written.encode())
    (case,) = reader.read()
    (turn,) = case["turns"]

    assert reader.problems == []
    assert Template(turn["user"]).text({}) == text
    assert turn["conditions"] == items[1:]
    assert yaml.safe_load(written) == [case]


@pytest.mark.parametrize(
    "text", ["01067", "yes", "No", "#12", "order #12", "12:30", "1.10", "null", "{{{ a }}}", "<<"]
)
def test_texts_that_yaml_would_change_read_back_as_meant(text):
    assert_reads_back(text)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(TEXTS)
def test_any_text_reads_back_as_meant(text):
    assert_reads_back(text)


def test_layout_is_that_of_a_written_suite():
    turns = [
        DraftTurn("I have moved", [{"flow": "move"}, Note("PAUSE 5", "no pauses")]),
        DraftTurn({"press": "Yes"}, [Note("bot: Done.\nBye.")]),
    ]

    assert case_yaml(Draft("moved", turns, side_effects=True), 0).splitlines() == [
        "- name: moved",
        "  side_effects: true",
        "  turns:",
        "    - user: I have moved",
        "      conditions:",
        "        - flow: move",
        "        # not imported (no pauses): PAUSE 5",
        "    - user: {press: 'Yes'}",
        "      # bot: Done.",
        "      #   Bye.",
    ]
