"""Every kind of condition, and a condition as a suite writes it: `key: value`."""

from functools import lru_cache
from typing import Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, ValidationError, ValidationInfo
from pydantic_core import CoreSchema, core_schema

from monitor.conditions.base import Condition, Consulted
from monitor.config.model import explain, invalid
from monitor.config.registry import Registry
from monitor.config.templates import NO_NAMES, JsonTemplate, Template, Variables
from monitor.config.values import Plain
from monitor.records.text import as_json_text

CONDITIONS: Registry[Condition] = Registry(
    "condition",
    {
        "contains": "monitor.conditions.text:Contains",
        "contains_any": "monitor.conditions.text:ContainsAny",
        "equals": "monitor.conditions.text:Equals",
        "matches": "monitor.conditions.text:Matches",
        "button": "monitor.conditions.text:HasButton",
        "json_schema": "monitor.conditions.json_schema:JsonSchema",
        "flow": "monitor.conditions.state:Flow",
        "intent": "monitor.conditions.state:Intent",
        "handoff": "monitor.conditions.state:Handoff",
        "data": "monitor.conditions.state:Data",
        "response": "monitor.conditions.state:RawResponse",
        "tool": "monitor.conditions.tools:Tool",
        "tools_in_order": "monitor.conditions.tools:ToolsInOrder",
        "max_latency": "monitor.conditions.timing:MaxLatency",
        "judge": "monitor.conditions.judged:Judge",
        "grounded": "monitor.conditions.judged:Grounded",
        "similar": "monitor.conditions.similar:Similar",
        "not": "monitor.conditions.logic:Not",
        "any_of": "monitor.conditions.logic:AnyOf",
        "all_of": "monitor.conditions.logic:AllOf",
        "http": "monitor.conditions.backend:BackendSays",
        "python": "monitor.conditions.python:Python",
    },
    plugins="botcanary.conditions",
)


class Check:
    """A condition, with the words that it was written in."""

    __slots__ = ("_wording", "condition", "consulted", "key", "leaves", "names")

    def __init__(self, key: str, written: Any, condition: Condition) -> None:
        self.key = key
        self.condition = condition
        self.leaves = condition.leaves()
        self.consulted = tuple(leaf for leaf in self.leaves if isinstance(leaf, Consulted))
        wording = f"{key}: {_as_written(written)}"
        self.names = JsonTemplate(written).names if "{{" in wording else NO_NAMES
        self._wording = wording

    def expected(self, variables: Variables) -> str:
        return Template(self._wording).preview(variables) if self.names else self._wording

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, __: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(_parse)

    @classmethod
    def __get_pydantic_json_schema__(
        cls, _: CoreSchema, __: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        return {"$comment": "condition"}  # conditions nest, so the generator links this up


def _parse(written: Any, info: ValidationInfo) -> Check:
    if not isinstance(written, dict) or not written:
        raise ValueError("a condition is a key with a value, such as `contains: hello`")
    if len(written) > 1:
        first, second, *_ = written
        raise invalid(
            [((second,), f"`{second}` stands beside `{first}`; put `- ` before each condition")]
        )
    ((key, value),) = written.items()
    try:
        if isinstance(value, str):
            return _shared_check(key, value)
        return Check(key, value, CONDITIONS[key].model_validate(value, context=info.context))
    except ValidationError as error:
        raise invalid(((key, *where), why) for where, why in explain(error)) from None


@lru_cache(maxsize=4096, typed=True)
def _shared_check(key: str, value: str) -> Check:
    """Suites repeat their short conditions many times over."""
    return Check(key, value, CONDITIONS[key].model_validate(value))


def _as_written(value: Any) -> str:
    if isinstance(value, str):
        return value if isinstance(value, Plain) or "\\" in value else _quoted(value)
    if isinstance(value, dict):
        return "{" + ", ".join([f"{key}: {_as_written(v)}" for key, v in value.items()]) + "}"
    return "[" + ", ".join(map(_as_written, value)) + "]"


def _quoted(text: str) -> str:
    return f'"{text}"' if "{{" in text else as_json_text(text)
