"""The one matcher language behind `data`, `args`, `result`, `response` and `http`."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import ValidationError

from monitor.config.model import explain, invalid, unknown
from monitor.config.parsed import Parsed
from monitor.config.paths import ABSENT, JsonPath, dotted
from monitor.config.patterns import Pattern, composed
from monitor.config.templates import Template, Variables
from monitor.config.values import Plain
from monitor.records.outcomes import PlayError, Reason
from monitor.records.text import as_json_text, as_text

Test = Callable[[Any, Variables], bool]

_EMPTY: tuple[Any, ...] = (ABSENT, None, "", [], {})


class Matcher(Parsed):
    """A literal, operators such as `{gt: 0}`, or fields that each have a matcher."""

    __slots__ = ("test",)
    from_text = False
    kind = "matcher"

    def __init__(self, source: Any) -> None:
        self.source = source
        self.test = _compile(source)


class NameMatcher(Matcher):
    """For a name. A list or fields could never match one, and so would always hold under `not`."""

    __slots__ = ()

    def __init__(self, source: Any) -> None:
        if isinstance(source, list) or source == {}:
            raise ValueError("this needs one name; for any of several, write {one_of: [a, b]}")
        if isinstance(source, dict):
            _refuse_other_keys(source)
        super().__init__(source)


class FieldMatchers(Matcher):
    """Fields only, so that one of them may be called `contains`."""

    __slots__ = ()
    kind = "names with matchers"

    def __init__(self, source: Any) -> None:
        self.source = source
        self.test = _fields(source)

    def describe(self, value: Any) -> str:
        return ", ".join([_show(name, dotted(value, name)) for name in self.source])


class PathMatchers(Matcher):
    """A matcher for each JSONPath."""

    __slots__ = ("_paths",)
    kind = "JSONPaths with matchers"

    def __init__(self, source: Any) -> None:
        if not isinstance(source, dict) or not source:
            raise ValueError("this needs JSONPaths with values, such as `$.status: ok`")
        self.source = source
        self._paths = [_inside(path, JsonPath, path) for path in source]
        tests = [_inside(p.source, partial(_at_path, p), source[p.source]) for p in self._paths]
        self.test = _all(tests)

    def describe(self, value: Any) -> str:
        return ", ".join(_show(path.source, path.get(value)) for path in self._paths)


def fold(text: str, *, case: bool = True, form: bool = True, spaces: bool = True) -> str:
    """The text without differences of case, Unicode form and runs of white space."""
    if form:
        text = composed(text, "NFKC")
    if case:
        text = text.casefold()
    return " ".join(text.split()) if spaces else text


def looked_for(text: str) -> str:
    if not text:
        raise PlayError(Reason.TEMPLATE, "the text to look for is empty")
    return text


def _at_path(path: JsonPath, source: Any) -> Test:
    test = _compile(source)
    if path.is_singular:
        return lambda document, variables: test(path.get(document), variables)
    # One empty match beside a filled one must not make `present: false` hold.
    ignored = _EMPTY if isinstance(source, dict) and "present" in source else ()
    takes_a_list = isinstance(source, list) or (
        isinstance(source, dict) and not source.keys().isdisjoint({"contains", "equals"})
    )

    def test_several(document: Any, variables: Variables) -> bool:
        values = [value for value in path.find(document) if value not in ignored]
        if takes_a_list and test(values, variables):
            return True
        return any(test(value, variables) for value in values or [ABSENT])

    return test_several


def _all(tests: list[Test]) -> Test:
    if len(tests) == 1:
        return tests[0]
    return lambda value, variables: all(test(value, variables) for test in tests)


def _show(name: str, value: Any) -> str:
    return f"{name} is absent" if value is ABSENT else f"{name} = {as_json_text(value)}"


def _inside(step: str | int, build: Callable[[Any], Any], source: Any) -> Any:
    """Build a part, and place any problem in it at `step`."""
    try:
        return build(source)
    except ValidationError as error:
        raise invalid(((step, *where), why) for where, why in explain(error)) from None
    except ValueError as error:
        raise invalid([((step,), str(error))]) from None


def _compile(source: Any) -> Test:
    if not isinstance(source, dict) or _OPERATOR_STEMS.isdisjoint(map(_stem, source)):
        return _literal(source)
    _refuse_other_keys(source)
    return _all([_inside(key, _OPERATORS[key], value) for key, value in source.items()])


def _stem(key: str) -> str:
    """So that `match` and `oneOf` are seen as misspelt operators, and not as fields."""
    return key.lower().replace("_", "").replace("-", "").removesuffix("s").removesuffix("e")


def _refuse_other_keys(source: dict[str, Any]) -> None:
    if others := [key for key in source if key not in _OPERATORS]:
        raise invalid(((key,), unknown("matcher", key, _OPERATORS)) for key in others)


def _literal(source: Any) -> Test:
    if isinstance(source, dict):
        return _fields(source) if source else lambda value, _: value == {}
    if isinstance(source, list):
        tests = [_inside(n, _compile, item) for n, item in enumerate(source)]
        return lambda value, variables: (
            isinstance(value, list)
            and len(value) == len(tests)
            and all(test(item, variables) for test, item in zip(tests, value, strict=True))
        )
    if isinstance(source, Plain) and not source:
        raise ValueError("the value is missing; write null, '' or {present: true}")
    if "{{" in source:
        template = Template(source)
        # A template has to be quoted, so its quotes do not mean "text only".
        return lambda value, variables: _equals(Plain(template.text(variables)), value, variables)
    return partial(_equals, source)


def _equals(written: str, value: Any, _: Variables) -> bool:
    if isinstance(value, str):
        return value == written or composed(value) == composed(written)
    if not isinstance(written, Plain) or value is ABSENT:
        return False
    if isinstance(value, dict | list):
        return as_json_text(value) == written
    if str(value) == written and isinstance(value, int):
        return True  # also an id that is too long for `typed`
    typed = written.typed()
    return isinstance(typed, bool) == isinstance(value, bool) and bool(typed == value)


def _fields(source: Any) -> Test:
    if not isinstance(source, dict) or not source:
        raise ValueError("this needs names with values, such as `{zip: 01067}`")
    return _all([partial(_at_name, k, _inside(k, _compile, item)) for k, item in source.items()])


def _at_name(name: str, test: Test, value: Any, variables: Variables) -> bool:
    return test(dotted(value, name), variables)


def _scalar(source: Any) -> str:
    if not isinstance(source, str) or not source.strip():
        raise ValueError("this needs one value; put it in quotes if it holds brackets")
    return source


def _matches(source: Any) -> Test:
    pattern = Pattern(_scalar(source))
    return lambda value, variables: (
        value is not ABSENT
        and value is not None
        and bool(pattern.search(as_text(value), variables))
    )


def _contains(source: Any) -> Test:
    as_item = _compile(source)
    as_part = Template(_scalar(source)) if isinstance(source, str) else None

    def test(value: Any, variables: Variables) -> bool:
        if isinstance(value, list):
            return any(as_item(item, variables) for item in value)
        if as_part is None or value is ABSENT or value is None:
            return False
        return looked_for(fold(as_part.text(variables))) in fold(as_text(value))

    return test


def _one_of(source: Any) -> Test:
    if not isinstance(source, list) or not source:
        raise ValueError("`one_of` needs a list, such as [open, shipped]")
    tests = [_inside(n, _compile, item) for n, item in enumerate(source)]
    return lambda value, variables: any(test(value, variables) for test in tests)


def _present(source: Any) -> Test:
    wanted = {"true": True, "yes": True, "false": False, "no": False}.get(str(source).lower())
    if wanted is None:
        raise ValueError("`present` needs true or false")
    return lambda value, _: (value not in _EMPTY) == wanted


def _number(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) and not isinstance(value, bool) else None


def _comparison(compare: Callable[[float, float], bool], source: Any) -> Test:
    template = Template(_scalar(source))
    if template.is_constant and _number(source) is None:
        raise ValueError(f"`{source}` is not a number; write it like 12.5")

    def test(value: Any, variables: Variables) -> bool:
        bound, number = _number(template.text(variables)), _number(value)
        if bound is None:
            raise PlayError(Reason.TEMPLATE, f"`{source}` is not a number")
        return number is not None and compare(number, bound)

    return test


_OPERATORS: dict[str, Callable[[Any], Test]] = {
    "equals": _literal,
    "matches": _matches,
    "contains": _contains,
    "one_of": _one_of,
    "present": _present,
    "gt": partial(_comparison, operator.gt),
    "gte": partial(_comparison, operator.ge),
    "lt": partial(_comparison, operator.lt),
    "lte": partial(_comparison, operator.le),
}
_OPERATOR_STEMS = frozenset(map(_stem, _OPERATORS))
