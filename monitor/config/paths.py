"""Finding values in JSON: by RFC 9535 JSONPath, or by dotted name."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Final

from monitor.config.parsed import Parsed

if TYPE_CHECKING:
    from monitor.config.queries import Query

ABSENT: Final = object()

_STEP = re.compile(r"\.([A-Za-z_]\w*)|\[(0|-?[1-9]\d{0,8})\]", re.ASCII)
_PLAIN_STEPS = re.compile(rf"\$(?:{_STEP.pattern})*", re.ASCII)


class JsonPath(Parsed):
    __slots__ = ("_query", "_steps", "is_singular")
    kind = "JSONPath"

    def __init__(self, source: str) -> None:
        if not source.startswith("$"):
            raise ValueError(f"`{source}` is not a JSONPath; did you mean `$.{source}`?")
        self.source = source
        # Most paths are plain steps, which are followed many times faster without the library.
        self._query: Query | None = None
        if _PLAIN_STEPS.fullmatch(source):
            self._steps = [name or int(index) for name, index in _STEP.findall(source)]
        else:
            from monitor.config.queries import parse_query

            query = parse_query(source)
            self._steps = query.leading_steps
            self._query = None if query.is_singular else query
        self.is_singular = self._query is None

    def find(self, document: Any) -> list[Any]:
        if self._query:
            return self._query.find(document)
        value = _follow(document, self._steps)
        return [] if value is ABSENT else [value]

    def get(self, document: Any) -> Any:
        """The value; a list of them if the path can match several; ABSENT if it matches none."""
        if self._query:
            return self._query.find(document) or ABSENT
        return _follow(document, self._steps)

    def has_start(self, document: Any) -> bool:
        """Whether the part before the first wildcard or filter exists."""
        return _follow(document, self._steps) is not ABSENT

    def has_items(self, document: Any) -> bool:
        """Whether the last wildcard or filter finds anything for the steps after it to look in."""
        return self._query is not None and self._query.selects(document)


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
