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

# Stands for any condition in a JSON Schema. Conditions nest, so the generator links it up last.
UNLINKED = {"$comment": "condition"}


class Check:
    """A condition, with the words that it was written in."""

    __slots__ = (
        "_wording",
        "_written",
        "condition",
        "consulted",
        "is_judged",
        "key",
        "leaves",
        "names",
    )

    def __init__(self, key: str, written: Any, condition: Condition) -> None:
        self.key = key
        self.condition = condition
        self.leaves = condition.leaves()
        self.consulted = tuple([leaf for leaf in self.leaves if isinstance(leaf, Consulted)])
        self.is_judged = bool(self.consulted) and any(leaf.llm_role for leaf in self.consulted)
        if self.is_judged:
            written = _without_examples(written)
        wording = f"{key}: {_as_written(written)}"
        self.names = JsonTemplate(written).names if "{{" in wording else NO_NAMES
        self._wording = wording
        self._written = written if self.names else None

    def expected(self, variables: Variables) -> str:
        if self.names:
            return f"{self.key}: {_as_written(self._written, variables)}"
        return self._wording

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, __: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(_parse)

    @classmethod
    def __get_pydantic_json_schema__(
        cls, _: CoreSchema, __: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        return dict(UNLINKED)


def _parse(written: Any, info: ValidationInfo) -> Check:
    if isinstance(written, list):
        raise ValueError("this needs one condition; put several under `any_of` or `all_of`")
    if not isinstance(written, dict) or not written:
        raise ValueError("a condition is a key with a value, such as `contains: hello`")
    if len(written) > 1:
        first, second, *_ = written
        if second in CONDITIONS.installed and written[first] != "":
            fix = "put `- ` before each condition"
        else:
            fix = f"an option goes inside, as in `{first}: {{..., {second}: ...}}`"
        raise invalid([((second,), f"`{second}` stands beside `{first}`; {fix}")])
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


def _without_examples(written: Any) -> Any:
    """A judge's examples are no part of what it expects."""
    if isinstance(written, dict):
        return {k: _without_examples(item) for k, item in written.items() if k != "examples"}
    return list(map(_without_examples, written)) if isinstance(written, list) else written


def _as_written(value: Any, variables: Variables | None = None) -> str:
    if isinstance(value, str):
        text = Template(value).preview(variables) if variables is not None else value
        return text if isinstance(value, Plain) or "\\" in value else as_json_text(text)
    if isinstance(value, dict):
        pairs = [f"{key}: {_as_written(item, variables)}" for key, item in value.items()]
        return "{" + ", ".join(pairs) + "}"
    return "[" + ", ".join([_as_written(item, variables) for item in value]) + "]"
