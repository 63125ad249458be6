"""Writes the JSON Schemas and the reference pages: `make docs`."""

import json
from pathlib import Path

from monitor.project.schemas import FILES, json_schema
from tests.docs.metrics import metrics_page
from tests.docs.reference import reference

ROOT = Path(__file__).parents[2]


def generated():
    """Each generated file's content, by its path in the repository."""
    schemas = {file: json_schema(file) for file in FILES}
    return {
        f"schemas/{file}.schema.json": json.dumps(schema, indent=2, ensure_ascii=False) + "\n"
        for file, schema in schemas.items()
    } | {
        "docs/configuration.md": reference(schemas["monitor"], schemas["suite"]),
        "docs/metrics.md": metrics_page(),
    }


if __name__ == "__main__":
    for name, content in generated().items():
        (ROOT / name).write_text(content, "utf-8")
        print(name)
