import random
from pathlib import Path

import pytest
import yaml

from monitor.config.document import MAX_FILE_BYTES, Document
from monitor.config.reader import MAX_DEPTH
from monitor.config.values import Plain

SAMPLE = """\
# a comment
defaults: &defaults {zip: 01067, city: "Köln"}
cases:
  - name: a
    vars: {<<: *defaults, city: Ulm}
    text: |
      two
      lines
  - [1, 'two', {three: 3}]
"""


def read(source):
    return Document(Path("f.yaml"), source if isinstance(source, bytes) else source.encode())


@pytest.mark.parametrize("text", ["yes", "no", "01067", "12:30", "1.10", "~", "2027-01-02", "0x1F"])
def test_values_stay_as_typed(text):
    assert read(f"user: {text}").value == {"user": text}


def test_quotes_are_remembered():
    value = read("a: 150\nb: '150'\nc: !!str 150").value
    assert [isinstance(item, Plain) for item in value.values()] == [True, False, False]


def test_own_keys_win_over_merged_ones_and_the_first_merge_over_later_ones():
    value = read("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 0, <<: [*a, *b]}").value
    assert value["c"] == {"x": "0", "y": "1", "z": "2"}


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + SAMPLE.encode(),
        SAMPLE.replace("\n", "\r\n").encode(),
        SAMPLE.encode("utf-16"),
        f"---\n{SAMPLE}---\n".encode(),
    ],
)
def test_other_ways_to_save_a_file_give_the_same_values_and_lines(saved):
    document = read(saved)
    assert (document.value, document.problems) == (read(SAMPLE).value, [])
    assert document.line(("cases", 0, "vars")) == 5 + saved.startswith(b"---")


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        ("conditions: a\nuser: b\nconditions: c", 3, "`conditions` is given twice"),
        ("a: 1\nuser: Note: this", 2, "put quotes around text that holds `: `"),
        ("a: 1\nuser: {{ name }}", 2, "starts with {{"),
        ('a: 1\nmatches: "\\d+"', 2, "single quotes"),
        ("a:\n\tb: 1", 2, "not tabs"),
        ("# copied\n```yaml\na: 1\n```", 2, "remove the ``` lines"),
        ("a: 1\nuser: Grüße zu #12345", 2, "takes the rest as a comment"),
        ("a: 1\nuser: *sigh", 2, "no anchor `&sigh`"),
        ("a: &a [*a]", 1, "no anchor"),
        ("user: !!python/object/apply:os.getcwd []", 1, "YAML tag"),
        ("a: 1\n---\nb: 2", 2, "second document"),
        ('a: 1\nb: "open\nc: 2\n', 2, "not valid YAML"),
        ("a: 1\nb: Köln".encode("latin-1"), 2, "save the file as UTF-8"),
        ("a: 1\nb:\u00a02\nc: 3", 2, "no-break space"),
        ("# nothing", 1, "empty"),
        ("- a", 1, "top level"),
        ("a: {<<: text}", 1, "`<<` merges"),
        pytest.param("a: " + "[" * 100_000, 1, "nested deeper", id="deep"),
        pytest.param(b" " * (MAX_FILE_BYTES + 1), 1, "larger than the limit", id="large"),
    ],
)
def test_a_faulty_file_is_explained_at_its_line(source, line, cause):
    (problem,) = read(source).problems
    assert problem.line == line
    assert cause in problem.message


def test_an_alias_bomb_is_refused():
    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(30)]
    (problem,) = read("\n".join(["a0: &a0 x", *levels])).problems
    assert "aliases expand past the limit" in problem.message


def test_nesting_counts_through_aliases():
    def chain(length):
        return "\n".join(["a0: &a0 x"] + [f"a{n + 1}: &a{n + 1} [*a{n}]" for n in range(length)])

    assert not read(chain(MAX_DEPTH - 1)).problems
    assert "nested deeper" in read(chain(MAX_DEPTH)).problems[0].message


def test_lines_are_found_where_an_anchor_is_defined_twice():
    document = read("a: &x\n  k: 1\nb: &x\n  k: 2\nc: *x")
    assert [document.line((key, "k")) for key in "abc"] == [2, 4, 4]


def random_value(chance, depth=0):
    def text():
        return "".join(chance.choices("ab 01:#-'\"\n{}ü*&", k=chance.randrange(6)))

    kind = chance.randrange(3 if depth < 4 else 1)
    if kind == 0:
        return text()
    items = [random_value(chance, depth + 1) for _ in range(chance.randrange(4))]
    return items + items[:1] if kind == 1 else {text(): item for item in items}


def test_what_pyyaml_writes_is_read_back():
    chance = random.Random(1)
    for _ in range(300):
        value = {"top": random_value(chance)}
        style = chance.choice([True, False, None])
        document = read(yaml.dump(value, default_flow_style=style, allow_unicode=True))
        assert (document.value, document.problems) == (value, [])


def test_a_damaged_file_gives_a_value_or_a_problem_and_never_an_exception():
    chance = random.Random(2)
    for _ in range(2000):
        source = bytearray(SAMPLE.encode())
        for _ in range(chance.randrange(1, 4)):
            at = chance.randrange(len(source))
            source[at : at + chance.randrange(3)] = [
                chance.choice(b"{}[]:,-&*!|>'\"#%? \t\n\0\xff")
            ]
        document = read(bytes(source))
        assert document.value or document.problems
        if document.value:
            assert 1 <= document.line(("cases", 0, "vars", "zip")) <= source.count(b"\n") + 1
