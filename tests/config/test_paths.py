import random

import jsonpath_rfc9535
import pytest

from monitor.config.paths import ABSENT, JsonPath, dotted

NAMES = ["a", "b_1", "größe", "x-y", "0"]
STEPS = [".a", ".b_1", ".größe", "['x-y']", '["0"]', "[0]", "[-1]", "[2]", "[*]", "..a", "[0:2]"]
ODD_STEPS = [".0", "[01]", "[-0]", ".", " ", "[٣]", ".x-y", "[99999999999999999]", "\n", "[?@.a]"]


def random_document(chance, depth=0):
    kind = chance.randrange(3) if depth < 3 else 0
    if kind == 0:
        return chance.choice([None, False, 0, "", "text"])
    items = [random_document(chance, depth + 1) for _ in range(chance.randrange(5))]
    return items if kind == 1 else dict(zip(NAMES, items, strict=False))


def test_paths_find_and_refuse_what_the_library_does():
    chance = random.Random(1)
    documents = [random_document(chance) for _ in range(20)]
    for _ in range(500):
        source = "$" + "".join(chance.choices(STEPS * 3 + ODD_STEPS, k=chance.randrange(4)))
        try:
            query = jsonpath_rfc9535.compile(source)
        except jsonpath_rfc9535.JSONPathError:
            with pytest.raises(ValueError, match="JSONPath"):
                JsonPath(source)
            continue
        path = JsonPath(source)
        assert path.is_singular == query.singular_query(), source
        for document in documents:
            assert path.find(document) == query.find(document).values(), source


@pytest.mark.parametrize("function", ["match", "search"])
@pytest.mark.parametrize("pattern", ["a.", "a|ab", "[0-9]+", "(", "b"])
def test_pattern_functions_agree_with_the_library(function, pattern):
    source, document = f"$[?{function}(@, '{pattern}')]", ["ab", "a\n", "xab", "12", 12, "b\n"]
    assert JsonPath(source).find(document) == jsonpath_rfc9535.find(source, document).values()


@pytest.mark.parametrize("source", ["$.calls[*]", "$['calls'][*].name", "$.calls[?@.name]"])
def test_a_renamed_list_is_told_from_an_empty_one(source):
    assert JsonPath(source).has_start({"calls": []})
    assert not JsonPath(source).has_start({"tools": []})


def test_a_path_without_its_dollar_gets_a_hint():
    with pytest.raises(ValueError, match=r"did you mean `\$\.reply`"):
        JsonPath("reply")


def test_a_dotted_name_is_a_key_first_and_then_a_path():
    value = {"a.b": 1, "a": {"b": 2, "lines": ["x"]}}
    found = [dotted(value, name) for name in ("a.b", "a.lines.0", "a.lines.1", "a.b.c")]
    assert found == [1, "x", ABSENT, ABSENT]
