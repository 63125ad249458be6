"""`reply`: where in a JSON response, or in the events of a stream, each field of a Reply is."""

from functools import cached_property
from typing import Any

from pydantic import Field

from monitor.bots.fields import READERS, shape_of
from monitor.config.model import Model
from monitor.config.paths import ABSENT, JsonPath, dotted
from monitor.config.values import OneOrMore
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Reply
from monitor.records.text import as_text

# Names or dotted paths, each with the values that it may have. An absent one is `null`.
Selector = dict[str, OneOrMore[str]]


def selects(selector: Selector, document: Any) -> bool:
    for name, allowed in selector.items():
        value = dotted(document, name)
        if as_text(None if value is ABSENT else value) not in allowed:
            return False
    return True


class Mapped(Model):
    shorthand = "path"

    path: JsonPath = Field(description="A JSONPath into the response, or into each event.")
    optional: bool = Field(False, description="Whether an absent field counts as an empty one.")
    when: Selector = Field({}, description="Only where these fields have one of these values.")

    def get(self, document: Any) -> Any:
        if self.when and not selects(self.when, document):
            return ABSENT
        return self.path.get(document)

    def may_match_nothing(self, documents: list[Any]) -> bool:
        """No event of a kind, or no item for a wildcard or filter, is no sign of a new shape."""
        chosen = [each for each in documents if selects(self.when, each)]
        if self.when and not chosen:
            return True
        if self.path.is_singular or any(map(self.path.has_items, chosen)):
            return False
        return any(map(self.path.has_start, chosen))


# The first that finds something counts.
Choices = OneOrMore[Mapped]


class History(Model):
    path: JsonPath = Field(description="The list of all messages so far.")
    after: Selector = Field(min_length=1, description="What marks the user's messages in it.")

    def cut(self, response: Any) -> list[Any]:
        """Returns the list, which now holds this turn's messages alone."""
        for said in self.path.find(response):
            if isinstance(said, list):
                ours = [n for n, item in enumerate(said) if selects(self.after, item)]
                if ours:
                    del said[: ours[-1] + 1]
                    return said
        detail = f"`{self.path.source}` holds no message of the user; received {shape_of(response)}"
        raise PlayError(Reason.REPLY_SHAPE, detail)


class StateMapping(Model):
    buttons: Choices = Field([], description="Titles, or objects with title and payload.")
    flow: Choices = Field([], description="The active flow, form or topic.")
    intent: Choices = Field([], description="The recognised intent.")
    handoff: Choices = Field([], description="Set or true when a person takes over.")
    data: Choices = Field([], description="The slots: an object, or a list of name and value.")
    tool_calls: Choices = Field(
        [], description="Objects with name, arguments and result, or OpenAI's shape."
    )
    model: Choices = Field([], description="The LLM's name.")
    fingerprint: Choices = Field([], description="The LLM back end's fingerprint.")
    version: Choices = Field([], description="The bot's release.")
    trace_id: Choices = Field([], description="Finds the turn in the bot's own logs.")

    @cached_property
    def mapped(self) -> dict[str, list[Mapped]]:
        return {name: choices for name in READERS if (choices := getattr(self, name, None))}

    def fill(self, reply: Reply, response: Any) -> None:
        for name, choices in self.mapped.items():
            set_field(reply, name, choices, [each.get(response) for each in choices], [response])


class ReplyMapping(StateMapping):
    text: Choices = Field(min_length=1, description="What the bot said. Matches are joined.")
    error: Choices = Field([], description="Where the bot reports an error inside a 200.")
    skip_history: History | None = Field(
        None, description="For a response that repeats the whole conversation."
    )

    def read(self, response: Any) -> Reply:
        if self.error:
            self.raise_if_error(response, Reason.BOT_ERROR)
        messages = self.skip_history and self.skip_history.cut(response)
        reply = Reply(raw=response)
        self.fill(reply, response)
        if messages is not None:
            reply.data = {key: item for key, item in reply.data.items() if item is not messages}
        return reply

    def raise_if_error(self, document: Any, reason: Reason) -> None:
        for choice in self.error:
            if (value := choice.get(document)) is not ABSENT and value:
                raise PlayError(reason, "the bot reported an error", as_text(value))


def set_field(
    reply: Reply, name: str, choices: list[Mapped], found: list[Any], documents: list[Any]
) -> None:
    """From what each choice has found in the documents. Without a text there is no reply."""
    value, chosen = ABSENT, choices[0]
    for choice, candidate in zip(choices, found, strict=True):
        if candidate is not ABSENT:
            value, chosen = candidate, choice
            if any(value) if isinstance(value, list) else value:
                break
    if value is ABSENT:
        if any(c.optional or (name != "text" and c.may_match_nothing(documents)) for c in choices):
            return
        problem = "is absent"
    else:
        try:
            setattr(reply, name, READERS[name](value))
            return
        except TypeError as wanted:
            problem = f"is not {wanted}"
    shapes = dict.fromkeys(map(shape_of, documents[:50]))
    received = ", ".join(list(shapes)[:4]) or "nothing"
    reply.unreadable[name] = f"`{chosen.path.source}` ({name}) {problem}; received {received}"
    if name == "text":
        raise PlayError(Reason.REPLY_SHAPE, reply.unreadable[name])
