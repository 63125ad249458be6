import json
import random

import pytest

from monitor.config.matchers import Matcher, PathMatchers
from monitor.config.paths import ABSENT
from monitor.records.outcomes import PlayError
from tests.support.written import refusal_of, written


@pytest.mark.parametrize(
    ("source", "matching", "others"),
    [
        ("150", [150, 150.0, "150"], ["150.0", 15, [150], None, ABSENT]),
        ("'150'", ["150"], [150]),
        ("01067", ["01067"], [1067, "1067", 567]),
        ("1.10", ["1.10", 1.1], ["1.1"]),
        ("1", [1], [True]),
        ("12345678901234567890", [12345678901234567890], [12345678901234567891]),
        ("true", [True, "true"], [1, "yes"]),
        ("yes", ["yes"], [True]),
        ("null", [None], [ABSENT, "", 0, False]),
        ("Köln", ["Köln", "Ko\u0308ln"], ["köln"]),
        ("'{{ n }}'", [7, "7"], [8]),
        ("[a, {gt: 1}]", [["a", 2]], [["a"], ["a", 2, 3], [2, "a"], "a"]),
        ("{a: {b: 1}}", [{"a": {"b": 1, "c": 2}}], [{"a": 1}, {}, None]),
        ("{}", [{}], [{"a": 1}, ABSENT]),
        ("{matches: '^AC-{{ n }}$'}", ["AC-7"], ["AC-77", None, ABSENT]),
        ("{contains: new ADDRESS}", ["Your New  address", ["new ADDRESS"]], [None, ABSENT, []]),
        ("{contains: {id: 1}}", [[{"id": 2}, {"id": 1}]], [[{"id": 2}], "id"]),
        ("{one_of: [open, 2]}", ["open", 2], ["opened", ABSENT]),
        ("{present: true}", [0, False, "x"], [ABSENT, None, "", [], {}]),
        ("{present: false}", [ABSENT, None], [0]),
        ("{gt: 1, lte: 3}", [2, "2.5", 3], [1, 4, "many", None, ABSENT, [2]]),
        ("{gt: 0}", [1], [True, "Infinity", "NaN"]),
        ("{equals: {contains: x}}", [{"contains": "x"}], ["x"]),
    ],
)
def test_matching(source, matching, others):
    test = Matcher(written(source)).test
    assert [value for value in matching + others if test(value, {"n": 7})] == matching


@pytest.mark.parametrize(
    ("matcher", "values", "held"),
    [
        ("b", ["a", "b"], True),
        ("[a, b]", ["a", "b"], True),
        ("{contains: b}", ["a", "b"], True),
        ("{matches: ','}", ["a", "b"], False),
        ("{present: false}", [None, "boom"], False),
        ("{present: false}", [None], True),
        ("{present: true}", [None], False),
        ("{present: true}", [], False),
        ("[]", [], True),
    ],
)
def test_a_path_with_several_matches(matcher, values, held):
    assert PathMatchers({"$[*]": written(matcher)}).test(values, {}) is held


@pytest.mark.parametrize(
    "source", ["{contains: '{{ x }}'}", "{matches: '{{ x }}'}", "{gt: '{{ x }}'}"]
)
def test_an_empty_variable_does_not_match_everything(source):
    with pytest.raises(PlayError):
        Matcher(written(source)).test("text", {"x": ""})


@pytest.mark.parametrize(
    ("matcher", "cause"),
    [
        ("{match: a}", "did you mean `matches`"),
        ("{oneOf: [a]}", "did you mean `one_of`"),
        ("{gt: 1, lessthan: 3}", "unknown matcher `lessthan`"),
        ("{gt: '1,5'}", "not a number"),
        ("{matches: '('}", "not a valid regular expression"),
        ("{one_of: a}", "needs a list"),
        ("{present: maybe}", "true or false"),
        ("{contains: ' '}", "needs one value"),
        ("", "the value is missing"),
    ],
)
def test_a_faulty_matcher_is_refused(matcher, cause):
    assert cause in refusal_of(f"data: {{zip: {matcher} }}")


def random_json(chance, depth=0):
    kind = chance.randrange(3) if depth < 3 else 0
    if kind == 0:
        return chance.choice([None, True, False, 0, 1, -2.5, "", "1", "true", "01", "a b"])
    items = [random_json(chance, depth + 1) for _ in range(chance.randrange(3))]
    return items if kind == 1 else dict(zip("pq", items, strict=False))


def test_any_json_matches_itself_and_no_operator_crashes_on_it():
    chance = random.Random(1)
    sources = (
        "{matches: a}",
        "{contains: 1}",
        "{lt: 1}",
        "{p.0: {present: yes}}",
        "{one_of: [[], 1]}",
    )
    operators = [Matcher(written(source)).test for source in sources]
    for _ in range(500):
        value = random_json(chance)
        itself = Matcher(written(json.dumps(value))).test
        assert itself(value, {})
        assert not itself(ABSENT, {})
        assert not itself([value, "more"], {})
        assert all(test(value, {}) in (True, False) for test in operators)
