"""Cases and turns, as a suite writes them."""

import hashlib
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from monitor.conditions.registry import Check
from monitor.config.model import Model, invalid
from monitor.config.templates import Template
from monitor.config.values import Name, OneOrMore
from monitor.net.backends import BackendRequest
from monitor.records.text import as_text
from monitor.runner.capture import Capture

BUILT_IN_VARIABLES = frozenset({"session_id", "today", "unique"})
_RESERVED = BUILT_IN_VARIABLES | {"message", "history"}
_MAX_ROW_LABEL = 60


def _variable_names(values: dict[str, Any]) -> dict[str, Any]:
    problems = []
    for name in values:
        if name in _RESERVED:
            problems.append(((name,), f"`{name}` is built in; choose another name"))
        elif not name.isidentifier():
            problems.append(((name,), f"`{name}` is no variable name; use letters, digits and _"))
    if problems:
        raise invalid(problems)
    return values


Vars = Annotated[dict[str, Any], AfterValidator(_variable_names)]


class User(Model):
    """What the user says: a text, or one of the other keys."""

    shorthand = "text"

    text: Template | None = Field(None, description="Sent as written.")
    one_of: list[Template] | None = Field(
        None, min_length=1, description="Wordings, of which one is picked at random."
    )
    press: Template | None = Field(None, description="The title of a button in the last reply.")
    generate: Template | None = Field(None, description="What an LLM is to say, in its own words.")
    goal: Template | None = Field(
        None, description="What an LLM is to achieve. It talks until the turn's conditions hold."
    )
    max_turns: int = Field(6, ge=1, le=50, description="How many messages a `goal` may take.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds: list[Any] = [self.text, self.one_of, self.press, self.generate, self.goal]
        given = [kind for kind in kinds if kind is not None]
        if len(given) != 1:
            raise ValueError("`user` needs a text, or one of: one_of, press, generate, goal")
        if not all(wording.source for wording in self.one_of or given):
            raise ValueError("`user` is empty; if it starts with #, put it in quotes")
        if not self.goal and "max_turns" in self.model_fields_set:
            raise ValueError("`max_turns` belongs to a `goal`")
        return self


class Turn(Model):
    user: User = Field(description="What the user says.")
    conditions: OneOrMore[Check] = Field([], description="What has to hold for the reply.")
    capture: Annotated[dict[str, Capture], AfterValidator(_variable_names)] = Field(
        {}, description="Variables to take from the reply."
    )

    @model_validator(mode="after")
    def _goal_can_be_reached(self) -> Self:
        if self.user.goal and not self.conditions:
            raise ValueError("a `goal` needs `conditions`, which tell when it is reached")
        return self


class Step(BackendRequest):
    """A request that prepares a case or cleans up after it."""

    capture: Annotated[dict[str, Capture], AfterValidator(_variable_names)] = Field(
        {}, description="Variables to take from the response."
    )


class Case(Model):
    name: Name = Field(description="Unique in its suite. History is kept under this name.")
    description: str = Field("", description="For people.")
    turns: list[Turn] = Field(min_length=1, description="The conversation.")
    tags: OneOrMore[Name] = Field([], description="For `run --tag`.")
    vars: Vars = Field({}, description="Variables for templates.")
    examples: list[Vars] | None = Field(
        None, min_length=1, description="Rows of variables. Each row becomes a case of its own."
    )
    persona: Template | None = Field(None, description="Who the generated user is.")
    setup: OneOrMore[Step] = Field([], description="Requests to send before the conversation.")
    teardown: OneOrMore[Step] = Field([], description="Requests to send after any outcome.")
    lock: Template | None = Field(None, description="Cases with the same lock never overlap.")
    side_effects: bool = Field(
        False, description="Play it on schedule only. Implied by `setup` and `teardown`."
    )
    critical: bool = Field(False, description="One failure opens an incident, until accepted.")
    min_pass_rate: float | None = Field(
        None, gt=0, le=1, description="The lowest pass rate that can count as normal for it."
    )

    def rows(self) -> list[tuple[str, dict[str, Any]]]:
        """The cases that this one stands for. A row's name does not depend on its position."""
        if self.examples is None:
            return [(self.name, {})]
        return [(f"{self.name}[{_label(row)}]", row) for row in self.examples]


def _label(row: dict[str, Any]) -> str:
    values = [row["name"]] if "name" in row else [row[column] for column in sorted(row)]
    full = ", ".join(map(as_text, values))
    if len(full) <= _MAX_ROW_LABEL and full.isprintable():
        return full
    start = "".join(filter(str.isprintable, full[: _MAX_ROW_LABEL - 8]))
    return f"{start}~{hashlib.sha256(full.encode()).hexdigest()[:6]}"
