"""The configuration reference, written from the JSON Schemas and the list of reasons."""

import json
import re
from collections import defaultdict

from monitor.net.access import Access
from monitor.records.outcomes import Reason

INTRODUCTION = """\
# Configuration reference

Every key of monitor.yaml and of a suite. `make docs` writes this page from the code.
[Suites](suites.md), [conditions](conditions.md) and [bots](bots.md) explain them with examples.

| Type | Written as |
|---|---|
| duration | `500ms`, `30s`, `5m`, `1h30m`, `7d` |
| template | text with [`{{ variables }}`](suites.md#variables) |
| regex | a Python regular expression, best in single quotes |
| JSONPath | RFC 9535, such as `$.messages[*].text` |
| matcher | a value or operators; see [matchers](conditions.md#matchers) |
| path | relative to the file that names it |
| one or more | a list, or a single item without the list |

In monitor.yaml, `${NAME}` in any value is an environment variable, `${NAME:-default}` has a
default, and `${file:PATH}` is a file's content. An unset or empty one is an error. `$${` sends the
characters `${`. In suites, `$` has no special meaning.
"""

WORDS = {"string": "text", "integer": "whole number", "boolean": "true or false"}


def reference(monitor_schema, suite_schema):
    page = Page(monitor_schema["$defs"] | suite_schema["$defs"])
    page.chapter("monitor.yaml", monitor_schema)
    page.connection_keys()
    page.chapter("A suite", suite_schema)
    page.conditions()
    reasons = [(f"`{reason}`", f"`{reason.outcome}`", reason.meaning) for reason in Reason]
    page.blocks += ["## Reasons and outcomes", table(("Reason", "Outcome", "Meaning"), reasons)]
    return "\n\n".join([INTRODUCTION.rstrip(), *page.blocks]) + "\n"


class Page:
    """Each model gets a section, after the first table that mentions it."""

    def __init__(self, definitions):
        self.blocks = []
        self._definitions = definitions
        self._headings = {}
        self._holders = defaultdict(dict)
        for schema in filter(None, map(keyed, definitions.values())):
            for key, field in schema["properties"].items():
                for name in re.findall(r"#/\$defs/([\w-]+)", json.dumps(field)):
                    self._holders[name][key] = None
        self._waiting = []
        backend = definitions["BackendSettings"]["properties"]
        self._access = {key: backend[key] for key in Access.written_keys()}

    def chapter(self, heading, schema):
        self.blocks += [f"## {heading}", self._keys(schema, "")]
        self._flush()

    def connection_keys(self):
        self.blocks += ["### Connection keys", self._table({"properties": self._access}, "")]
        self._flush()

    def conditions(self):
        rows = []
        for key, link in self._definitions["Condition"]["properties"].items():
            schema = self._resolved(link)
            rows.append((f"`{key}`", self._type(link, key), summary(schema)))
        self.blocks += ["## Conditions", table(("Key", "Value", "Holds when"), rows)]
        self._flush()

    def _flush(self):
        while self._waiting:
            heading, key, schema = self._waiting.pop(0)
            self.blocks.append(f"### {heading}")
            if "allOf" in schema:
                self._kinds(schema)
            else:
                self.blocks += filter(None, [summary(schema), self._keys(keyed(schema), key)])

    def _kinds(self, choice):
        """The keys that all kinds share stand once."""
        kinds = {
            kind["if"]["properties"]["type"]["const"]: self._resolved(kind["then"])
            for kind in choice["allOf"]
        }
        first, *others = (keyed(schema)["properties"] for schema in kinds.values())
        shared = {k: v for k, v in first.items() if all(other.get(k) == v for other in others)}
        links = []
        for name, schema in kinds.items():
            own = {
                k: v for k, v in keyed(schema)["properties"].items() if k not in (*shared, "type")
            }
            section = keyed(schema) | {"properties": own, "description": summary(schema)}
            links.append(self._link(f"{choice['title']} {name}", name, section, f"`{name}`"))
        defaults = [
            k["if"]["properties"]["type"]["const"]
            for k in choice["allOf"]
            if not k["if"]["required"]
        ]
        default = "".join(f" The default is `{name}`." for name in defaults)
        shared.pop("type", None)
        self.blocks.append(f"`type` is one of {', '.join(links)}.{default} All of them have:")
        self.blocks.append(self._keys({"properties": shared}, ""))

    def _keys(self, schema, parent):
        """The connection keys stand once, unless a model gives one of them another meaning."""
        fields = schema["properties"]
        if not self._access.keys() <= fields.keys():
            return self._table(schema, parent)
        own = {key: field for key, field in fields.items() if field != self._access.get(key)}
        rest = self._table(schema | {"properties": own}, parent)
        return f"{rest}\n\nIt also has the [connection keys](#connection-keys)."

    def _table(self, schema, parent):
        rows = [
            (
                f"`{key}`",
                self._type(field, key, parent),
                "required" if key in schema.get("required", ()) else default_of(field),
                field.get("description", ""),
            )
            for key, field in schema["properties"].items()
        ]
        rows.sort(key=lambda row: row[2] != "required")
        return table(("Key", "Type", "Default", "Meaning"), rows) if rows else "No further keys."

    def _type(self, schema, key, parent=""):
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            if name == "Condition":
                return "[condition](#conditions)"
            target = self._resolved(schema)
            if not keyed(target):
                return self._type({k: v for k, v in target.items() if k != "title"}, key, parent)
            if name not in self._headings:
                self._headings[name] = self._heading(name, key, parent)
            forms = [self._type(form, key) for form in target.get("anyOf", [])[1:]]
            return " or ".join([*forms, self._link(self._headings[name], key, target, "keys")])
        if "allOf" in schema:
            return self._link(schema["title"], key, schema, schema["title"])
        return schema.get("title") or self._plain_type(schema, key, parent)

    def _heading(self, name, key, parent):
        """After the key that holds it; after the model, where several keys do."""
        holders = self._holders[name]
        if len(holders) > 2:
            words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.rpartition("__")[2])
            return f"{words.capitalize()} (`{key}` and others)"
        heading = " and ".join(f"`{holder}`" for holder in holders or [key])
        if heading in self._headings.values():
            return f"{heading} of `{parent}`" if parent else f"{heading} as a condition"
        return heading

    def _plain_type(self, schema, key, parent):
        if values := schema.get("enum") or ("const" in schema and [schema["const"]]):
            return ", ".join(f"`{value}`" for value in values)
        if forms := schema.get("anyOf") or schema.get("oneOf"):
            names = [self._type(form, key, parent) for form in forms]
            if names[1:] == [f"list of: {names[0]}"]:
                return f"one or more: {names[0]}"
            return " or ".join(dict.fromkeys(names))
        kinds = schema.get("type", "any value")
        kind = kinds if isinstance(kinds, str) else kinds[0]
        if kind == "array":
            return f"list of: {self._type(schema.get('items', {}), key, parent)}"
        if kind == "object":
            values = schema.get("additionalProperties")
            each = self._type(values if isinstance(values, dict) else {}, key, parent)
            return f"names, each with: {each}"
        return "path" if schema.get("format") == "path" else WORDS.get(kind, kind)

    def _link(self, heading, key, schema, text):
        heading = heading[0].upper() + heading[1:]
        if f"### {heading}" not in self.blocks and heading not in (h for h, *_ in self._waiting):
            self._waiting.append((heading, key, schema))
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        return f"[{text}](#{anchor})"

    def _resolved(self, link):
        return self._definitions[link["$ref"].rpartition("/")[2]]


def keyed(schema):
    """Its form with keys, if it has one."""
    return next((form for form in (schema, *schema.get("anyOf", ())) if "properties" in form), None)


def summary(schema):
    return " ".join(schema.get("description", "").partition("\n\n")[0].split())


def default_of(field):
    if "default" not in field:
        return ""
    value = field["default"]
    if isinstance(value, list) and len(value) == 1:
        (value,) = value
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def table(header, rows):
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (header, *rows)]
    lines = [f"| {line} |" for line in lines]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])
