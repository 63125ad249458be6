import random
from datetime import date

import pytest

from monitor.config.templates import JsonTemplate, Template
from monitor.records.outcomes import PlayError, Reason
from tests.support.written import written


@pytest.mark.parametrize(
    ("source", "filled"),
    [
        ("Hi {{name}}, {{ name }}!", "Hi Ada, Ada!"),
        ("{{ name | upper }}", "ADA"),
        ("{{ today + days(3) }}", "2027-01-05"),
        ("{{ today.strftime('%d.%m.%Y') }}", "02.01.2027"),
        ("{{ order.id }} {{ order }}", '7 {"id":7}'),
        ("{{ '{{' }} and {{ open", "{{ and {{ open"),
        ("Refund $50 to $NAME ${HOME} {% if %} {# x #}",) * 2,
    ],
)
def test_filling(source, filled):
    variables = {"name": "Ada", "today": date(2027, 1, 2), "order": {"id": 7}}
    assert Template(source).text(variables) == filled


@pytest.mark.parametrize(
    "source", ["{{ gone }}", "{{ a.gone }}", "{{ 1 / 0 }}", "{{ a.__class__ }}"]
)
def test_what_cannot_be_filled_is_an_error_and_not_an_empty_text(source):
    with pytest.raises(PlayError) as raised:
        Template(source).text({"a": {}})
    assert raised.value.reason is Reason.TEMPLATE


@pytest.mark.parametrize("source", ["{{ }}", "{{ a b }}", "{{ a | nofilter }}"])
def test_a_faulty_expression_is_refused(source):
    with pytest.raises(ValueError, match="not a valid template"):
        Template(source)


def test_a_preview_leaves_unknown_placeholders():
    assert Template("{{a}} {{b}}").preview({"a": 1}) == "1 {{ b }}"


def test_a_body_keeps_the_types_of_json():
    body = written("{a: 1, b: '1', c: 01067, d: null, e: yes, f: 1.5, g: '{{ x }}', h: true}")
    assert JsonTemplate(body).fill({"x": [2]}) == {
        "a": 1,
        "b": "1",
        "c": "01067",
        "d": None,
        "e": "yes",
        "f": 1.5,
        "g": [2],
        "h": True,
    }


@pytest.mark.parametrize("digits", ["89490200001234567890123", "1e999", "9" * 5000])
def test_a_number_that_json_would_round_stays_text(digits):
    assert JsonTemplate(written(f"[{digits}]")).fill({}) == [digits]


def test_a_value_is_never_read_as_a_template():
    chance = random.Random(1)
    pieces = ["{{", "}}", " x ", "7*7", "${HOME}", '"', "\\", "\n", "{%", "\\1"]
    body = JsonTemplate({"whole": "{{ x }}", "parts": ["<{{ x }}{{ x | string }}>"]})
    for _ in range(300):
        value = "".join(chance.choices(pieces, k=6))
        assert body.fill({"x": value}) == {"whole": value, "parts": [f"<{value}{value}>"]}


def test_any_text_is_a_template_or_is_refused_with_a_reason():
    chance = random.Random(2)
    for _ in range(500):
        source = "".join(chance.choices(["{{", "}}", "{", "}", "x", " ", ".", "|", "'", "1"], k=6))
        try:
            template = Template(source)
        except ValueError as error:
            assert "not a valid template" in str(error)
        else:
            assert (template.preview({}) == source) or not template.is_constant


def test_braces_that_never_close_are_text_however_many():
    assert Template("{{" * 200_000).is_constant
