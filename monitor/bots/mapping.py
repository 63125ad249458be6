"""`reply`: where in a JSON response each field of a Reply is."""

from functools import cached_property
from typing import Any

from pydantic import Field

from monitor.bots.fields import READERS, shape_of
from monitor.config.model import Model
from monitor.config.paths import ABSENT, JsonPath
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Reply


class Mapped(Model):
    shorthand = "path"

    path: JsonPath = Field(description="A JSONPath into the response.")
    optional: bool = Field(False, description="Whether an absent field counts as an empty one.")

    def read(self, name: str, response: Any) -> Any:
        """The value for the Reply field `name`. Raises LookupError with what is wrong."""
        value = self.path.get(response)
        if value is ABSENT:
            # A wildcard or filter that matches nothing is an empty list, but no text is no reply.
            is_empty = (
                not self.path.is_singular and name != "text" and self.path.has_start(response)
            )
            if not (self.optional or is_empty):
                raise self._unreadable(name, "is absent", response)
            value = None
        try:
            return READERS[name](value)
        except TypeError as wanted:
            raise self._unreadable(name, f"is not {wanted}", response) from None

    def _unreadable(self, name: str, how: str, response: Any) -> LookupError:
        return LookupError(f"`{self.path.source}` ({name}) {how}; received {shape_of(response)}")


class ReplyMapping(Model):
    text: Mapped = Field(description="What the bot said. Several matches are joined.")
    buttons: Mapped | None = Field(None, description="Titles, or objects with title and payload.")
    flow: Mapped | None = Field(None, description="The active flow, form or topic.")
    intent: Mapped | None = Field(None, description="The recognised intent.")
    handoff: Mapped | None = Field(None, description="Set or true when a person takes over.")
    data: Mapped | None = Field(None, description="An object with the slots or variables.")
    tool_calls: Mapped | None = Field(
        None, description="Objects with name, arguments and result, or OpenAI's shape."
    )
    model: Mapped | None = Field(None, description="The LLM's name.")
    fingerprint: Mapped | None = Field(None, description="The LLM back end's fingerprint.")
    version: Mapped | None = Field(None, description="The bot's release.")
    trace_id: Mapped | None = Field(None, description="Finds the turn in the bot's own logs.")

    @cached_property
    def mapped(self) -> dict[str, Mapped]:
        return {name: field for name in READERS if (field := getattr(self, name))}

    def read(self, response: Any) -> Reply:
        reply = Reply(raw=response)
        for name, field in self.mapped.items():
            try:
                setattr(reply, name, field.read(name, response))
            except LookupError as error:
                reply.unreadable[name] = error.args[0]
        if "text" in reply.unreadable:
            raise PlayError(Reason.REPLY_SHAPE, reply.unreadable["text"])
        return reply
