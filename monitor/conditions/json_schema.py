"""The condition for bots that answer in JSON."""

from collections.abc import Iterator
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, _keywords, _legacy_keywords, _utils
from jsonschema.exceptions import best_match
from pydantic import Field, field_validator
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from monitor.conditions.base import Finding, Scene, ValueCondition
from monitor.config.model import invalid, unknown
from monitor.config.patterns import search
from monitor.config.values import Json
from monitor.net.response import parse_json
from monitor.records.outcomes import PlayError, Reason

# The library has no hook for its regular expressions, and several keywords run them.
for _module in (_keywords, _legacy_keywords, _utils):
    vars(_module)["re"] = SimpleNamespace(search=search)

_KEYWORDS = [
    *Draft202012Validator.VALIDATORS,
    *("then", "else", "minContains", "maxContains"),
    *("$schema", "$id", "$anchor", "$dynamicAnchor", "$defs", "definitions", "$comment"),
    *("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"),
    *("contentEncoding", "contentMediaType", "contentSchema"),
]


class JsonSchema(ValueCondition):
    """The reply's text is JSON that fits this schema (draft 2020-12)."""

    shorthand = "shape"

    shape: Json = Field(description="The schema.")

    @field_validator("shape")
    @classmethod
    def _is_schema(cls, shape: Any) -> Any:
        if not isinstance(shape, dict):
            raise ValueError("`json_schema` needs a schema, such as {type: object}")
        _name_null_types(shape)
        try:
            Draft202012Validator.check_schema(shape)
        except SchemaError as error:
            raise invalid([(tuple(error.path), f"not a JSON Schema: {error.message}")]) from None
        if problems := list(_ignored_parts(shape)):
            raise invalid(((), problem) for problem in problems)
        return shape

    @cached_property
    def _validator(self) -> Any:
        return Draft202012Validator(
            self.shape,
            registry=Registry(),  # an empty one fetches no $ref
            format_checker=Draft202012Validator.FORMAT_CHECKER,
        )

    def check(self, scene: Scene) -> Finding:
        try:
            value = parse_json(scene.reply.text)
        except PlayError:
            return Finding(False, f"not JSON: {scene.reply.text}")
        try:
            error = best_match(self._validator.iter_errors(value))
        except RecursionError:
            return Finding(None, "the schema refers to itself without end", Reason.INTERNAL)
        except Unresolvable as unresolved:
            return Finding(None, f"the schema has no `{unresolved.ref}`", Reason.INTERNAL)
        if error:
            return Finding(False, f"at {error.json_path}: {error.message}")
        return Finding(True, scene.reply.text)


def _ignored_parts(schema: Any) -> Iterator[str]:
    """JSON Schema passes over a keyword that it does not know, so a typo would check nothing."""
    if isinstance(schema, dict):
        for keyword in schema:
            if keyword not in _KEYWORDS and not keyword.startswith("x-"):
                yield unknown("JSON Schema keyword", keyword, _KEYWORDS)
        for inner in DRAFT202012.subresources_of(schema):
            yield from _ignored_parts(inner)


def _name_null_types(node: Any) -> None:
    """In `type: [string, null]` the word is the name of a type."""
    if isinstance(node, dict):
        kind = node.get("type", "")
        if kind is None or isinstance(kind, list):
            node["type"] = [name or "null" for name in kind or [None]]
        node = [item for key, item in node.items() if key not in ("const", "enum")]
    for item in node if isinstance(node, list) else ():
        _name_null_types(item)
