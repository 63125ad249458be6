"""Taking a value from a reply, for later turns and for the teardown."""

from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from monitor.config.model import Model
from monitor.config.paths import ABSENT, JsonPath, dotted
from monitor.config.patterns import Pattern
from monitor.config.templates import Variables
from monitor.records.plays import Reply


class Capture(Model):
    """Written bare, it is a JSONPath if it starts with `$`, and otherwise a pattern."""

    bare_form: ClassVar = {"type": "string"}

    response: JsonPath | None = Field(None, description="A JSONPath into the raw response.")
    matches: Pattern | None = Field(
        None, description="A regular expression on the text: its first group, or the whole match."
    )
    data: str | None = Field(None, description="A name or dotted path in the bot's data.")

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, value: Any) -> Any:
        if isinstance(value, str):
            return {"response" if value.startswith("$") else "matches": value}
        return value

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError("a capture needs exactly one of: response, matches, data")
        return self

    def __str__(self) -> str:
        source = self.response or self.matches
        return str(source.source if source else self.data)

    def take(self, reply: Reply, variables: Variables) -> Any:
        """The value, or None if there is none. Use it inside `patiently`."""
        if self.matches:
            found = self.matches.search(reply.text, variables)
            return (found and found[1 if found.re.groups else 0]) or None
        if self.response:
            value = next(iter(self.response.find(reply.raw)), None)
        else:
            value = dotted(reply.data, str(self.data))
        return None if value is ABSENT or value == "" else value
