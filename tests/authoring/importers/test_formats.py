import random
from contextlib import suppress

import pytest

from monitor.authoring.draft import Draft
from monitor.authoring.importers.fitting import Fitting
from monitor.authoring.importers.formats import name_apart
from monitor.authoring.importers.source import MAX_BYTES
from monitor.authoring.yaml_text import case_yaml
from monitor.config.document import Document
from monitor.config.problems import ConfigError
from monitor.project.suite import SuiteFile

FILES = {
    "transcript": "User: Grüß dich\nBot: Hello\nUser: 01067\n",
    "messages": "id,role,text\n1,user,Grüß dich\n1,bot,Hello\n1,user,01067\n",
    "turns": "user,bot\nGrüß dich,Hello\n01067,Thanks\n",
    "json": '{"messages": [\n{"role": "user", "content": "Grüß dich"},\n'
    '{"role": "assistant", "tool_calls": [{"id": "1", "name": "a", "arguments": {"b": 1}}]},\n'
    '{"role": "user", "content": "01067"}]}\n',
    "jsonl": '{"role": "user", "content": "Grüß dich"}\n{"role": "user", "content": "01067"}\n',
    "tracker": '[{"event": "user", "text": "Grüß dich"},\n{"event": "user", "text": "01067"}]\n',
    "botium": "a\n\n#me\nGrüß dich\n\n#bot\nHe*o\nBUTTONS a|b\nJSON_PATH $.a|b\n\n#me\n01067\n",
    "e2e": "test_cases:\n- test_case: a\n  steps:\n  - user: Grüß dich\n    assertions:\n"
    "    - slot_was_set: [{name: a, value: 1}]\n    - bot_uttered: {text_matches: a}\n"
    "  - user: 01067\n",
}
SAVED = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "empty lines": lambda text: f"\n\n{text}\n\n".encode(),
    "fenced": lambda text: f"```text\n{text}```\n".encode(),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("kind", FILES)
def test_each_format_is_recognised_however_it_was_saved(said, kind, saved):
    assert said(SAVED[saved](FILES[kind])) == [["Grüß dich", "01067"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "log: the file is empty"),
        ("User: a\nUser: Grüße".encode("cp1252"), "log:2: this is not UTF-8"),
        (b"PK\x03\x04...", "log: this is a workbook"),
        (b"Dear diary", "log: no line starts with `User:`, nor is this any other known format"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_cause(refusal, content, message):
    assert refusal(content).startswith(message)


@pytest.mark.parametrize("name", ["a.convo.txt", "a.json", "a.csv"])
def test_the_content_counts_for_more_than_the_name(said, name):
    assert said("User: hello, you", name) == [["hello, you"]]


def test_a_file_past_the_size_limit_is_refused(refusal):
    assert "limit of 8 MiB" in refusal(b"a" * (MAX_BYTES + 1))


def test_names_are_made_distinct():
    drafts = [Draft(name) for name in ("a", "a-2", "a", "a", "\n")]
    name_apart(drafts)
    assert [draft.name for draft in drafts] == ["a", "a-2", "a-3", "a-4", "imported"]


@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_file_is_refused_or_gives_a_valid_suite(read, tmp_path, kind):
    chance = random.Random(1)
    pieces = [*'"{}[]:,#!?*|\\\n \x00', "{{", "}}", "null", "1", ""]
    valid = 0
    for _ in range(60):
        text = list(FILES[kind])
        for _ in range(chance.randint(1, 2)):
            text[chance.randrange(len(text))] = chance.choice(pieces)
        with suppress(ConfigError):
            cases = [draft for draft in read("".join(text).encode()) if draft.turns]
            name_apart(cases)
            Fitting().fit(cases)
            document = Document(tmp_path, ("cases:\n" + "".join(map(case_yaml, cases))).encode())
            valid += bool(cases and document.validate(SuiteFile, document.value))
            assert not cases or document.problems == []
    assert valid
