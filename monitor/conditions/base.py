"""What a condition is, and what it gets to look at."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from monitor.config.model import Model
from monitor.config.templates import Template, Variables
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Exchange, Reply, ToolCall

if TYPE_CHECKING:
    from monitor.conditions.registry import Check
    from monitor.llm.client import Llm
    from monitor.net.backends import Backend


class Finding(NamedTuple):
    held: bool | None  # None when undecided
    observed: str
    reason: Reason | None = None  # why it is undecided

    @classmethod
    def undecided(cls, error: PlayError) -> "Finding":
        return cls(None, error.with_quote, error.reason)


@dataclass(slots=True)
class Scene:
    """One reply, in its conversation."""

    reply: Reply
    variables: Variables
    earlier: Sequence[Reply] = ()  # replies before this one within a `goal` turn
    # The conversation up to and with this reply, redacted: the only form an LLM may be sent.
    conversation: Callable[[], Awaitable[list[Exchange]]] | None = None
    fill: Callable[[Template], Awaitable[str]] | None = None  # a template's text, redacted too
    llm: "Llm | None" = None
    backends: Mapping[str, "Backend"] = field(default_factory=dict)
    checks: Sequence["Check"] = ()  # those being evaluated together
    findings: dict[int, Finding] = field(default_factory=dict)  # of consulted conditions, by id

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [call for reply in (*self.earlier, self.reply) for call in reply.tool_calls]


class Condition(Model):
    """A condition's fields are what a suite writes under its key."""

    # The field of Reply that it reads. A bot that does not expose it cannot have this condition.
    needs: ClassVar[str | None] = None

    @abstractmethod
    def check(self, scene: Scene) -> Finding:
        """Must not wait for anything, and may be called twice."""

    def leaves(self) -> Sequence["Condition"]:
        """Itself or, for logic such as `not`, the conditions inside it."""
        return (self,)

    def check_negation(self) -> None:
        """Raises ValueError if, under `not`, it would not mean what it seems to."""


class ValueCondition(Condition):
    """One whose whole value fills the shorthand field, even a value with keys."""

    @classmethod
    def is_shorthand(cls, value: object) -> bool:
        return not isinstance(value, cls)


class Consulted(Condition):
    """One that has to ask somebody: a judge, a back end, a plug-in."""

    # The model under `llm` that it needs, if any: "judge" or "embeddings".
    llm_role: ClassVar[str | None] = None

    @classmethod
    @abstractmethod
    async def consult(cls, conditions: Sequence[Self], scene: Scene) -> list[Finding]:
        """One finding for each. All of a turn's conditions that share this method come at once.

        A PlayError leaves them all undecided, with its reason.
        """

    def check(self, scene: Scene) -> Finding:
        return scene.findings.get(id(self)) or Finding(None, "not asked")
