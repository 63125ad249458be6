"""The condition for bots that answer in JSON."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from pydantic import Field, field_validator
from referencing import Registry
from referencing.exceptions import Unresolvable

from monitor.conditions.base import Finding, Scene, ValueCondition
from monitor.config.model import invalid
from monitor.config.patterns import search
from monitor.config.values import Json
from monitor.net.response import parse_json
from monitor.records.outcomes import PlayError, Reason


def _limited_pattern(_: Any, pattern: str, value: Any, __: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not search(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


_Validator = validators.extend(Draft202012Validator, {"pattern": _limited_pattern})  # type: ignore[no-untyped-call]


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
            _Validator.check_schema(shape)
        except SchemaError as error:
            raise invalid([(tuple(error.path), f"not a JSON Schema: {error.message}")]) from None
        return shape

    @cached_property
    def _validator(self) -> Any:
        return _Validator(self.shape, registry=Registry())  # an empty registry fetches no $ref

    def check(self, scene: Scene) -> Finding:
        try:
            value = parse_json(scene.reply.text)
        except PlayError:
            return Finding(False, f"not JSON: {scene.reply.text}")
        try:
            error = best_match(self._validator.iter_errors(value))
        except Unresolvable as unresolved:
            return Finding(None, f"the schema has no `{unresolved.ref}`", Reason.INTERNAL)
        if error:
            return Finding(False, f"at {error.json_path}: {error.message}")
        return Finding(True, scene.reply.text)


def _name_null_types(node: Any) -> None:
    """In `type: [string, null]` the word is the name of a type."""
    if isinstance(node, dict):
        kind = node.get("type", "")
        if kind is None or isinstance(kind, list):
            node["type"] = [name or "null" for name in kind or [None]]
        node = list(node.values())
    for item in node if isinstance(node, list) else ():
        _name_null_types(item)
