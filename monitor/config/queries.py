"""The JSONPath library, for paths that are more than plain steps. It is slow to import."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from iregexp_check import check
from jsonpath_rfc9535 import JSONPathEnvironment, JSONPathError, JSONPathQuery
from jsonpath_rfc9535.function_extensions import Search
from jsonpath_rfc9535.function_extensions._pattern import map_re
from jsonpath_rfc9535.segments import JSONPathSegment
from jsonpath_rfc9535.selectors import IndexSelector, NameSelector

from monitor.config.patterns import budgeted, search
from monitor.records.outcomes import PlayError, Reason


class _LimitedSearch(Search):
    """`match()` and `search()`, within the time limit on patterns."""

    def __init__(self, form: str) -> None:
        self._form = form

    def __call__(self, string: object, pattern: object) -> bool:
        if not (isinstance(string, str) and isinstance(pattern, str) and check(pattern)):
            return False
        return bool(search(self._form.format(map_re(pattern)), string))


_environment = JSONPathEnvironment()
_environment.function_extensions.update(
    match=_LimitedSearch(r"\A(?:{})\Z"), search=_LimitedSearch("{}")
)


def _part(segments: Sequence[JSONPathSegment]) -> JSONPathQuery:
    return JSONPathQuery(env=_environment, segments=tuple(segments))


class Query:
    def __init__(self, source: str) -> None:
        self._source = source
        try:
            self._query = _environment.compile(source)
        except (JSONPathError, RecursionError) as error:
            dashed = re.search(r"\w-\w", source)
            hint = "; write a name with a dash as $['my-name']" if dashed else ""
            raise ValueError(f"`{source}` is not a valid JSONPath: {error}{hint}") from None
        self.is_singular = self._query.singular_query()
        segments = self._query.segments
        broad = [n for n, segment in enumerate(segments) if not _part([segment]).singular_query()]
        self._selection = _part(segments[: max(broad, default=-1) + 1])
        self.leading_steps: list[str | int] = []
        for segment in segments[: min(broad, default=None)]:
            (only,) = segment.selectors
            assert isinstance(only, NameSelector | IndexSelector)
            self.leading_steps.append(only.name if isinstance(only, NameSelector) else only.index)

    def find(self, document: Any) -> list[Any]:
        return self._values(self._query, document)

    def selects(self, document: Any) -> bool:
        """Whether its last wildcard or filter finds anything, whatever the steps after it find."""
        return bool(self._values(self._selection, document))

    def _values(self, query: JSONPathQuery, document: Any) -> list[Any]:
        try:
            return budgeted(lambda: query.find(document).values())
        except JSONPathError as error:
            raise PlayError(Reason.REPLY_SHAPE, f"`{self._source}` failed: {error}") from None


parse_query = lru_cache(maxsize=1024)(Query)
