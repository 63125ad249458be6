"""`{{ name }}` in values. A value is filled in once, and never read as a template itself."""

import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from monitor.config.model import Location, Model, invalid
from monitor.config.parsed import Parsed
from monitor.config.values import as_json
from monitor.records.outcomes import PlayError, Reason
from monitor.records.text import as_text

if TYPE_CHECKING:
    from jinja2 import Environment

Variables = Mapping[str, Any]

_PLACEHOLDER = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
NO_NAMES: frozenset[str] = frozenset()


class _Expression:
    """What stands between the braces: a name, or any Jinja expression."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.names = frozenset([source])
        self._evaluate: Callable[[Variables], Any] = lambda variables: variables[source]
        if not source.isidentifier():  # Jinja is slow to import, and a bare name does not need it
            self._compile()

    def _compile(self) -> None:
        from jinja2 import TemplateSyntaxError, Undefined, meta

        try:
            compiled = _jinja().compile_expression(self.source, undefined_to_none=False)
            self.names = frozenset(meta.find_undeclared_variables(_jinja().parse(str(self))))
        except (TemplateSyntaxError, RecursionError) as error:
            raise ValueError(
                f"`{self}` is not a valid template: {error}; write {{{{ '{{{{' }}}} to send braces"
            ) from None

        def evaluate(variables: Variables) -> Any:
            value = compiled(variables)
            if isinstance(value, Undefined):
                raise KeyError(self.source)
            return value

        self._evaluate = evaluate

    def __str__(self) -> str:
        return f"{{{{ {self.source} }}}}"

    def value(self, variables: Variables) -> Any:
        try:
            return self._evaluate(variables)
        except KeyError:
            raise PlayError(Reason.TEMPLATE, f"`{self}` has no value") from None
        except Exception as error:  # a user's expression can raise anything
            raise PlayError(Reason.TEMPLATE, f"`{self}` cannot be filled in", str(error)) from None


_expression = lru_cache(maxsize=4096)(_Expression)


class Template(Parsed):
    """Text with placeholders."""

    __slots__ = ("_parts", "names")
    kind = "template"

    def __init__(self, source: str) -> None:
        self.source = source
        self.names = NO_NAMES
        self._parts: list[str | _Expression] | None = None
        if "{{" in source and len(pieces := _split(source)) > 1:
            self._parts = [
                _expression(piece.strip()) if n % 2 else piece
                for n, piece in enumerate(pieces)
                if piece or n % 2
            ]
            self.names = NO_NAMES.union(*(p.names for p in self._parts if not isinstance(p, str)))

    @property
    def is_constant(self) -> bool:
        return self._parts is None

    def text(self, variables: Variables, escape: Callable[[str], str] = str) -> str:
        """Filled in. `escape` is applied to each value, not to the text around it."""
        if self._parts is None:
            return str(self.source)
        return "".join(
            part if isinstance(part, str) else escape(as_text(part.value(variables)))
            for part in self._parts
        )

    def value(self, variables: Variables) -> Any:
        """Like `text`, but a placeholder that stands alone keeps its value's type."""
        if self._parts and len(self._parts) == 1 and not isinstance(self._parts[0], str):
            return self._parts[0].value(variables)
        return self.text(variables)

    def preview(self, variables: Variables) -> str:
        """For showing: placeholders that `variables` cannot fill stay as they are."""

        def filled(expression: _Expression) -> str:
            try:
                return as_text(expression.value(variables))
            except PlayError:
                return str(expression)

        return self.shown(filled)

    def shown(self, stand_in: Callable[[_Expression], str]) -> str:
        parts = self._parts or [self.source]
        return "".join(part if isinstance(part, str) else stand_in(part) for part in parts)


class JsonTemplate(Parsed):
    """A JSON value whose texts are templates. Filling it can never change its structure."""

    __slots__ = ("_tree", "names")
    from_text = False
    kind = "JSON with templates"

    def __init__(self, source: Any) -> None:
        self.source = source
        self.names = NO_NAMES
        self._tree = self._compile(as_json(source), ())

    def fill(self, variables: Variables) -> Any:
        return _fill(self._tree, variables)

    def _compile(self, value: Any, where: Location) -> Any:
        if isinstance(value, dict):
            return {key: self._compile(item, (*where, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self._compile(item, (*where, n)) for n, item in enumerate(value)]
        if not isinstance(value, str) or "{{" not in value:
            return value
        try:
            template = Template(value)
        except ValueError as error:
            raise invalid([(where, str(error))]) from None
        self.names |= template.names
        return template


def names_in(value: Any) -> frozenset[str]:
    """The variables that are used by the templates anywhere in a model, dict or list."""
    if isinstance(value, Template | JsonTemplate):
        return value.names
    if isinstance(value, Model):
        value = list(vars(value).values())
    elif isinstance(value, dict):
        value = list(value.values())
    return NO_NAMES.union(*map(names_in, value)) if isinstance(value, list) else NO_NAMES


def _split(source: str) -> list[str]:
    """Text and placeholders in turn. Braces that never close are text, and are not searched."""
    closed, braces, rest = source.rpartition("}}")
    pieces = _PLACEHOLDER.split(closed + braces)
    pieces[-1] += rest
    return pieces


def _fill(tree: Any, variables: Variables) -> Any:
    if isinstance(tree, Template):
        return tree.value(variables)
    if isinstance(tree, dict):
        return {key: _fill(item, variables) for key, item in tree.items()}
    if isinstance(tree, list):
        return [_fill(item, variables) for item in tree]
    return tree


@cache
def _jinja() -> "Environment":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined)
    environment.globals["days"] = timedelta
    return environment
