"""The base of every model that users write in YAML."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, ClassVar, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    GetJsonSchemaHandler,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)
from pydantic_core import CoreSchema, ErrorDetails, InitErrorDetails, PydanticCustomError

Location = tuple[str | int, ...]

_EXPECTED = {
    "string_type": "text",
    "list_type": "a list (each item starts with `- `)",
    "tuple_type": "a list (each item starts with `- `)",
    "dict_type": "keys with values",
    "model_type": "keys with values",
    "int_type": "a whole number",
    "path_type": "a path",
    "int_parsing": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
}


class Model(BaseModel):
    """Strict about keys, and immutable. A field's `description` is its user manual."""

    # Built on first use, so that a command pays only for the models that the files contain.
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )

    # The field that a bare value fills: `tool: refund` is `tool: {name: refund}`.
    shorthand: ClassVar[str | None] = None
    # For editors: the JSON Schema of a bare form that a validator of its own reads.
    bare_form: ClassVar[dict[str, Any] | None] = None

    @classmethod
    def is_shorthand(cls, value: object) -> bool:
        return isinstance(value, str) or not isinstance(value, (dict, cls))

    @classmethod
    def written_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="wrap")
    @classmethod
    def _read_as_written(cls, value: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        short = cls.shorthand is not None and cls.is_shorthand(value)
        try:
            return handler({cls.shorthand: value} if short else value)
        except ValidationError as error:
            raise invalid(_explain(error, cls.written_keys(), skip=int(short))) from None

    @classmethod
    def __get_pydantic_json_schema__(
        cls, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        generated = handler(schema)
        full = handler.resolve_ref_schema(generated)
        if "properties" in full and (cls.shorthand or cls.bare_form):
            bare = cls.bare_form or full["properties"][cls.shorthand]
            about: dict[str, Any] = {
                key: full.pop(key) for key in ("title", "description") if key in full
            }
            keyed = dict(full)
            full.clear()
            if cls.is_shorthand({}):
                full.update(about, anyOf=[bare])
            else:
                full.update(about, anyOf=[keyed, bare | {"not": {"type": "object"}}])
        return generated


def invalid(problems: Iterable[tuple[Location, str]]) -> ValidationError:
    """An error for a validator to raise, to report several problems or one further inside."""
    details = [
        InitErrorDetails(
            type=PydanticCustomError("explained", "{why}", {"why": why}), loc=where, input=None
        )
        for where, why in problems
    ]
    return ValidationError.from_exception_data("configuration", details)


def explain(error: ValidationError) -> list[tuple[Location, str]]:
    """Each problem's place, and its cause in a user's words."""
    return _explain(error, [])


def closest(name: str, known: Iterable[str]) -> str | None:
    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.65)
    return by_folded[matches[0]] if matches else None


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """'unknown key `conditons`; did you mean `conditions`?'"""
    known = list(known)
    if likely := closest(name, known):
        return f"unknown {what} `{name}`; did you mean `{likely}`?"
    listed = ", ".join(known[:30]) + (", ..." if len(known) > 30 else "")
    return f"unknown {what} `{name}`" + (f"; known here: {listed}" if known else "")


def _explain(error: ValidationError, keys: list[str], skip: int = 0) -> list[tuple[Location, str]]:
    """`skip` leading steps were not written. A cause that starts with "this" gets its key."""
    errors = error.errors()
    extra = [str(e["loc"][-1]) for e in errors if e["type"] == "extra_forbidden"]
    misspelt = {closest(key, keys) for key in extra}
    found = []
    for each in errors:
        where, kind = tuple(step for step in each["loc"][skip:] if step != "[key]"), each["type"]
        name = next((step for step in reversed(where) if isinstance(step, str)), None)
        if kind == "missing" and name in misspelt:
            continue
        why = (
            _unknown_key(name or "", each["input"], keys)
            if kind == "extra_forbidden"
            else _why(each)
        )
        if name and why.startswith("this ") and why.split()[1] in ("is", "needs", "should"):
            subject = f"an item of `{name}`" if isinstance(where[-1], int) else f"`{name}`"
            why = subject + why.removeprefix("this")
        found.append((where, why))
    return found


def _unknown_key(name: str, value: object, keys: list[str]) -> str:
    if value == "" and not closest(name, keys):
        return f"unknown key `{name}`; inside {{ }}, put quotes around text that holds a comma"
    return unknown("key", name, keys)


def _why(error: ErrorDetails) -> str:
    kind, written = error["type"], error["input"]
    if kind == "explained":
        return error["msg"]
    if kind == "missing":
        return "this is missing"
    if kind == "value_error":
        return str(error["ctx"]["error"])
    if kind in _EXPECTED:
        is_text = kind == "string_type" and isinstance(written, dict | list)
        hint = "; put it in quotes if it is meant as text" if is_text else ""
        return f"this needs {_EXPECTED[kind]}, not {_describe(written)}{hint}"
    if kind in ("too_short", "string_too_short") and not written:
        return "this is empty"
    _, should, rule = error["msg"].partition(" should ")
    return f"this should {rule}" if should else f"this is not valid: {error['msg']}"


def _describe(value: object) -> str:
    if isinstance(value, dict):
        return "keys with values"
    if isinstance(value, list):
        return "a list"
    return f"`{value}`" if value else "an empty value"
