"""What the conditions that ask an LLM share: labelled examples, and the cache of verdicts."""

import hashlib
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any, NamedTuple

import orjson
from pydantic import Field

from monitor.conditions.base import Condition, Consulted, Finding, Scene
from monitor.conditions.logic import AllOf, AnyOf, Not
from monitor.config.model import Model
from monitor.config.templates import Template, Variables
from monitor.config.values import Json, OneOrMore, Text
from monitor.llm.settings import Role

# These differ in every play, and mean nothing to a verdict.
_RANDOM_VARIABLES = ("session_id", "unique")


class ExampleCall(Model):
    name: Text = Field(description="The tool's name.")
    args: Json = Field(None, description="Its arguments.")
    result: Json = Field(None, description="What it returned.")


class Example(Model):
    shorthand = "reply"

    reply: Template = Field(description="What the bot says.")
    user: Template | None = Field(None, description="What it answers; by default the turn's text.")
    tool_calls: list[ExampleCall] = Field([], description="What it called.")


class Examples(Model):
    passing: OneOrMore[Example] = Field([], alias="pass", description="Replies that meet it.")
    failing: OneOrMore[Example] = Field([], alias="fail", description="Replies that do not.")

    def labelled(self) -> list[tuple[Example, bool]]:
        return [(each, True) for each in self.passing] + [(each, False) for each in self.failing]


class AiCondition(Consulted):
    examples: Examples | None = Field(
        None, description="For `botcanary check-judge`. The LLM is never shown them as a guide."
    )

    @abstractmethod
    def wording(self, variables: Variables) -> str:
        """What it asks, for people."""


class Inquiry(NamedTuple):
    condition: AiCondition
    terms: Any  # all that its verdict depends on, besides the evidence and the model


async def for_llm(template: Template, scene: Scene) -> str:
    assert scene.fill
    return await scene.fill(template)


async def through_cache(
    inquiries: Sequence[Inquiry],
    evidence: str,
    scene: Scene,
    ask: Callable[[list[int]], Awaitable[list[Finding]]],
) -> list[Finding]:
    """A finding for each. `ask` gets the positions of those that are not cached, if any.

    Only a verdict in the bot's favour is kept, which under `not` is one that does not hold. So
    every failure is a fresh opinion, and no cached verdict can keep a case failing.
    """
    assert scene.llm
    ledger, lifetime = scene.llm.ledger, scene.llm.cache_for
    findings: dict[int, Finding] = {}
    keys: dict[int, tuple[str, bool]] = {}
    for n, inquiry in enumerate(inquiries if lifetime else ()):
        if (good := _favourable(inquiry.condition, scene)) is not None:
            keys[n] = _key(inquiry, evidence, good, scene), good
            if (observed := await ledger.recall(keys[n][0])) is not None:
                findings[n] = Finding(good, f"{observed} (cached)")
    if missing := [n for n in range(len(inquiries)) if n not in findings]:
        for n, finding in zip(missing, await ask(missing), strict=True):
            findings[n] = finding
            if n in keys and finding.held is keys[n][1]:
                await ledger.remember(keys[n][0], finding.observed, lifetime)
    return [findings[n] for n in range(len(inquiries))]


def _favourable(leaf: Condition, scene: Scene) -> bool | None:
    """The verdict that helps the turn to pass. None if that is unknown, or either may."""

    def wanted(condition: Condition, held: bool) -> Iterator[bool | None]:
        if isinstance(condition, Not):
            yield from wanted(condition.inner.condition, not held)
        elif isinstance(condition, AnyOf | AllOf):
            for member in condition.members:
                yield from wanted(member.condition, held)
        elif any(each is leaf for each in condition.leaves()):
            yield held if condition is leaf else None

    found = {held for check in scene.checks for held in wanted(check.condition, True)}
    return found.pop() if len(found) == 1 else None


def _key(inquiry: Inquiry, evidence: str, held: bool, scene: Scene) -> str:
    assert scene.llm and inquiry.condition.llm_role
    at = scene.llm.settings.endpoints[Role(inquiry.condition.llm_role)]
    model = at.base_url, at.api_version, at.model, at.parameters()
    text = orjson.dumps([model, inquiry.terms, held, evidence])
    for name in _RANDOM_VARIABLES:
        if value := scene.variables.get(name):
            text = text.replace(value.encode(), f"\0{name}".encode())
    return hashlib.sha256(text).hexdigest()
