"""Checks that what a case refers to exists: variables, back ends, the LLM and the bot's fields."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from monitor.bots.base import BotSettings
from monitor.conditions.registry import Check
from monitor.config.model import Location, unknown
from monitor.config.templates import names_in
from monitor.llm.settings import LlmSettings
from monitor.net.backends import BackendRequest, BackendSettings
from monitor.runner.cases import Case, Step, Turn

Found = Iterator[tuple[Location, str]]


@dataclass(frozen=True)
class Surroundings:
    """What monitor.yaml offers to the suites. A value is None where its own entry is faulty."""

    bots: Mapping[str, BotSettings | None]
    backends: Mapping[str, BackendSettings | None]
    variables: dict[str, Any]
    has_llm: bool
    llm: LlmSettings | None


class References:
    """For the cases of one suite and one of its bots."""

    def __init__(self, surroundings: Surroundings, bot: str) -> None:
        self._around = surroundings
        self._bot_name = bot
        self._bot = surroundings.bots[bot]
        self._exposed = self._bot.exposes() if self._bot else None
        self._bot_variables = self._bot.needed_variables() if self._bot else frozenset()

    def in_case(self, case: Case, given: Iterable[str]) -> Found:
        known = set(given)
        yield from self._variables(("lock",), names_in(case.lock), known)
        yield from self._steps("setup", case.setup, known)
        yield from self._variables(("persona",), names_in(case.persona), known)
        for name in sorted(self._bot_variables - known):
            why = (
                f"the bot `{self._bot_name}` uses `{{{{ {name} }}}}`; give it a value under `vars`"
            )
            yield ("name",), why
        for n, turn in enumerate(case.turns):
            for where, why in self._turn(turn, known):
                yield ("turns", n, *where), why
        yield from self._steps("teardown", case.teardown, known)

    def in_bot(self) -> Found:
        """An `error_when` on a field that is never filled would never match."""
        checks = self._bot.error_when if self._bot else []
        for where, why in self.in_conditions(checks, set().union(*(c.names for c in checks))):
            yield ("bots", self._bot_name, "error_when", *where[1:]), why

    def in_conditions(self, checks: Sequence[Check], known: set[str]) -> Found:
        for n, check in enumerate(checks):
            where = ("conditions", n, check.key)
            if check.names:
                yield from self._variables(where, check.names, known)
            for leaf in check.leaves:
                if leaf.needs and self._exposed is not None and leaf.needs not in self._exposed:
                    yield self._not_exposed(where, leaf.needs)
            for consulted in check.consulted:
                if consulted.llm_role:
                    yield from self._llm(where, consulted.llm_role)
                if isinstance(consulted, BackendRequest):
                    yield from self._backend(where, consulted.backend)
                    backend = self._around.backends.get(consulted.backend)
                    yield from self._variables(where, names_in(backend), known)

    def _turn(self, turn: Turn, known: set[str]) -> Found:
        user = turn.user
        yield from self._variables(("user",), names_in(user.text or user), known)
        if user.generate or user.goal:
            yield from self._llm(("user",), "generator")
        if self._exposed is not None:
            if user.press and "buttons" not in self._exposed:
                yield self._not_exposed(("user",), "buttons")
            if (
                any(capture.data for capture in turn.capture.values())
                and "data" not in self._exposed
            ):
                yield self._not_exposed(("capture",), "data")
        if turn.capture:
            yield from self._variables(("capture",), names_in(turn.capture), known)
            known.update(turn.capture)
        yield from self.in_conditions(turn.conditions, known)

    def _steps(self, key: str, steps: Sequence[Step], known: set[str]) -> Found:
        for n, step in enumerate(steps):
            yield from self._backend((key, n, "backend"), step.backend)
            used = names_in([step, self._around.backends.get(step.backend)])
            yield from self._variables((key, n), used, known)
            known.update(step.capture)

    def _variables(self, where: Location, used: frozenset[str], known: set[str]) -> Found:
        for name in sorted(used - known):
            yield where, unknown("variable", name, sorted(known))

    def _backend(self, where: Location, name: str) -> Found:
        if name not in self._around.backends:
            hint = "" if self._around.backends else "; add it under `backends` in monitor.yaml"
            yield where, unknown("back end", name, self._around.backends) + hint

    def _llm(self, where: Location, role: str) -> Found:
        if not self._around.has_llm:
            yield where, "this needs an LLM; add `llm` to monitor.yaml"
        elif self._around.llm and (lack := self._around.llm.lacks(role)):
            yield where, lack

    def _not_exposed(self, where: Location, field: str) -> tuple[Location, str]:
        assert self._bot
        hint = self._bot.how_to_expose(field)
        return where, f"the bot `{self._bot_name}` does not expose `{field}`; {hint}"
