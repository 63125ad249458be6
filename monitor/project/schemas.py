"""JSON Schemas of monitor.yaml and of a suite, for editors.

An editor reads an unquoted 150 or true as a number or a boolean, where we read text and convert
it. So these schemas accept both.
"""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema
from pydantic_core import core_schema

from monitor.conditions.registry import CONDITIONS, UNLINKED
from monitor.config.model import Model
from monitor.config.parsed import Parsed
from monitor.config.values import format_duration
from monitor.project.settings import Settings
from monitor.project.suite import SuiteFile

Schema = dict[str, Any]

FILES: dict[str, type[Model]] = {"monitor": Settings, "suite": SuiteFile}

_FROM_ENVIRONMENT = r"\$\{"


def json_schema(file: str) -> Schema:
    """For a name in FILES. It covers the bot types and conditions that are installed."""
    conditions = {key: CONDITIONS[key] for key in CONDITIONS.installed}
    references, schema = models_json_schema(
        [(model, "validation") for model in (FILES[file], *conditions.values())],
        schema_generator=_AsWritten,
    )
    definitions = schema["$defs"]
    definitions["Condition"] = {
        "title": "condition",
        "type": "object",
        "properties": {key: references[model, "validation"] for key, model in conditions.items()},
        "additionalProperties": False,
        "minProperties": 1,
        "maxProperties": 1,
    }
    root = definitions.pop(FILES[file].__name__) | {"title": f"botcanary {file} file"}
    whole: Schema = _linked({"$schema": _AsWritten.schema_dialect, **root, "$defs": definitions})
    return whole


class _AsWritten(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> Schema:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def bool_schema(self, schema: core_schema.BoolSchema) -> Schema:
        words = "[Yy]es|[Nn]o|[Oo]n|[Oo]ff|true|false"
        return {"type": ["boolean", "string"], "pattern": f"^({words})$|{_FROM_ENVIRONMENT}"}

    def int_schema(self, schema: core_schema.IntSchema) -> Schema:
        return _or_text(super().int_schema(schema))

    def float_schema(self, schema: core_schema.FloatSchema) -> Schema:
        return _or_text(super().float_schema(schema))

    def dict_schema(self, schema: core_schema.DictSchema) -> Schema:
        generated = super().dict_schema(schema)
        if isinstance(generated.get("additionalProperties"), dict):  # pydantic drops its title
            generated["additionalProperties"] = self.generate_inner(schema["values_schema"])
        generated.pop("propertyNames", None)
        return generated

    def nullable_schema(self, schema: core_schema.NullableSchema) -> Schema:
        return self.generate_inner(schema["schema"])  # None means "not written"

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> Schema:
        generated = super().default_schema(schema)
        if generated.get("default") in (None, "", [], {}):
            generated.pop("default", None)
        return generated

    def encode_default(self, dft: Any) -> Any:
        if isinstance(dft, list | tuple):
            return [self.encode_default(item) for item in dft]
        if isinstance(dft, Model):
            return None  # its own keys have the defaults
        return dft.source if isinstance(dft, Parsed) else super().encode_default(dft)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: Schema, parent_key: str | None = None) -> Schema:
        return value


def _or_text(number: Schema) -> Schema:
    return number | {
        "type": [number["type"], "string"],
        "pattern": f"^[0-9.]+$|{_FROM_ENVIRONMENT}",
    }


def _linked(node: Any) -> Any:
    if isinstance(node, list):
        return [_linked(item) for item in node]
    if not isinstance(node, dict):
        return node
    linked = {key: _linked(value) for key, value in node.items()}
    if UNLINKED.items() <= linked.items():
        return {"$ref": "#/$defs/Condition"} | {
            k: v for k, v in linked.items() if k not in UNLINKED
        }
    if linked.get("title") == "duration" and isinstance(linked.get("default"), int | float):
        linked["default"] = format_duration(linked["default"])
    return linked
