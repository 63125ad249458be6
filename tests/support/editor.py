"""Checking a file as an editor does: YAML 1.2, against our JSON Schemas."""

import re
from functools import cache

import yaml
from jsonschema import Draft202012Validator

from monitor.bots.registry import BOT_TYPES
from monitor.conditions.registry import CONDITIONS
from monitor.project.schemas import json_schema


class _CoreSchema(yaml.CSafeLoader):
    yaml_implicit_resolvers = {}  # noqa: RUF012


for tag, pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?",
    "merge": "<<",
}.items():
    _CoreSchema.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(f"({pattern})$"), None)


@cache
def _validator(file, *kinds):
    """`kinds` are for the cache: the schema grows when a test installs a plug-in."""
    return Draft202012Validator(json_schema(file))


def marks(file, text):
    """What an editor would underline in a "monitor" or "suite" file."""
    validator = _validator(file, *BOT_TYPES.installed, *CONDITIONS.installed)
    errors = validator.iter_errors(yaml.load(text, _CoreSchema))
    return [f"{error.json_path}: {error.message}" for error in errors]
