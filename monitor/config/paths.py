"""Finding values in JSON: by RFC 9535 JSONPath, or by dotted name."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Final

from monitor.config.parsed import Parsed
from monitor.records.outcomes import PlayError, Reason

if TYPE_CHECKING:
    from jsonpath_rfc9535 import JSONPathQuery

ABSENT: Final = object()

_STEP = re.compile(r"\.([A-Za-z_]\w*)|\[(0|-?[1-9]\d*)\]")
_LEADING_STEPS = re.compile(rf"\$(?:{_STEP.pattern})*")


class JsonPath(Parsed):
    __slots__ = ("_query", "_steps", "is_singular")

    def __init__(self, source: str) -> None:
        leading = _LEADING_STEPS.match(source)
        if not leading:
            raise ValueError(f"`{source}` is not a JSONPath; did you mean `$.{source}`?")
        self.source = source
        self._steps = [name or int(index) for name, index in _STEP.findall(leading[0])]
        # Most paths are plain steps, which are followed many times faster without the library.
        self._query = None if leading[0] == source else _compile(source)
        self.is_singular = self._query is None or self._query.singular_query()

    def find(self, document: Any) -> list[Any]:
        if self._query is None:
            value = _follow(document, self._steps)
            return [] if value is ABSENT else [value]
        from jsonpath_rfc9535 import JSONPathError

        try:
            return self._query.find(document).values()
        except JSONPathError as error:
            raise PlayError(Reason.REPLY_SHAPE, f"`{self.source}` failed: {error}") from None

    def get(self, document: Any) -> Any:
        """The value; a list of them if the path can match several; ABSENT if it matches none."""
        found = self.find(document)
        if not found:
            return ABSENT
        return found[0] if self.is_singular else found

    def has_start(self, document: Any) -> bool:
        """Whether the part before the first wildcard or filter exists."""
        return _follow(document, self._steps) is not ABSENT


def dotted(value: Any, name: str) -> Any:
    """The value under `name`, or else under the path `address.lines.0`; or ABSENT."""
    if isinstance(value, dict) and name in value:
        return value[name]
    for step in name.split("."):
        is_index = isinstance(value, list) and step.isdecimal()
        value = _follow(value, [int(step) if is_index else step])
    return value


def _follow(value: Any, steps: Iterable[str | int]) -> Any:
    for step in steps:
        if isinstance(step, str):
            value = value.get(step, ABSENT) if isinstance(value, dict) else ABSENT
        elif isinstance(value, list) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return ABSENT
    return value


@lru_cache(maxsize=1024)
def _compile(source: str) -> "JSONPathQuery":
    import jsonpath_rfc9535

    try:
        return jsonpath_rfc9535.compile(source)
    except (jsonpath_rfc9535.JSONPathError, RecursionError) as error:
        hint = "; write a name with a dash as $['my-name']" if re.search(r"\w-\w", source) else ""
        raise ValueError(f"`{source}` is not a valid JSONPath: {error}{hint}") from None
