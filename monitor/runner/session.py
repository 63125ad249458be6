"""One conversation being played: its turns, its variables and its record."""

import random
from collections.abc import Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from monitor.bots.base import Conversation, Message
from monitor.conditions.base import Scene
from monitor.conditions.evaluation import evaluate, find
from monitor.conditions.registry import Check
from monitor.config.matchers import fold
from monitor.config.templates import Template
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Exchange, Play, Reply, TurnResult, Verdict
from monitor.runner.cases import Turn, User
from monitor.runner.redaction import is_masked, redact_exchanges, redact_filled
from monitor.runner.script import Script
from monitor.runner.variables import PlayVariables

if TYPE_CHECKING:
    from monitor.llm.client import Llm
    from monitor.net.backends import Backend


class Session:
    """Writes into `play` as it goes, so that an interrupted one keeps what was said."""

    def __init__(
        self,
        script: Script,
        play: Play,
        variables: PlayVariables,
        conversation: Conversation[Any],
        llm: "Llm | None",
        backends: "dict[str, Backend]",
    ) -> None:
        self._script = script
        self._play = play
        self._variables = variables
        self._conversation = conversation
        self._llm = llm
        self._backends = backends

    async def play_turns(self, earlier: Play | None) -> None:
        """Raises PlayError at the first turn that does not pass. `earlier` is a play to repeat."""
        self._play.greeting = await self._conversation.start()
        stored = earlier.turns if earlier else []
        for n, turn in enumerate(self._script.case.turns):
            result = TurnResult()
            self._play.turns.append(result)
            words = [exchange.user for exchange in stored[n].exchanges] if n < len(stored) else []
            try:
                await self._play_turn(turn, result, words)
                _raise_unless_held(result)
            except PlayError as error:
                raise error.during(f"turn {n + 1}") from None

    async def _play_turn(self, turn: Turn, result: TurnResult, words: list[str]) -> None:
        limit = turn.user.max_turns if turn.user.goal else 1
        uncaptured = list(turn.capture)
        for n in range(limit):
            result.verdicts = []
            message = await self._message(turn.user, words[n] if n < len(words) else None, result)
            exchange = Exchange(message.text)
            result.exchanges.append(exchange)
            reply = exchange.reply = await self._conversation.ask(message)
            if turn.capture:
                uncaptured = await self._capture(turn, reply, uncaptured)
            missed = [_not_captured(name, turn) for name in uncaptured]
            await self._conversation.check_for_error(reply)
            if not turn.user.goal:
                checks = [*turn.conditions, *self._script.always]
                result.verdicts = await self._evaluate(checks, self._scene(reply)) + missed
            elif await self._goal_ends(turn, result, missed, is_last=n == limit - 1):
                return

    async def _goal_ends(
        self, turn: Turn, result: TurnResult, missed: list[Verdict], *, is_last: bool
    ) -> bool:
        *earlier, reply = (exchange.reply for exchange in result.exchanges if exchange.reply)
        result.verdicts = always = await self._evaluate(self._script.always, self._scene(reply))
        if result.unmet:
            return True
        scene = self._scene(reply, earlier)
        # While a free condition fails, the goal is not reached, and no judge need be paid.
        if not is_last and any([(await find(c, scene)).held is False for c in turn.conditions]):
            return False
        result.verdicts = await self._evaluate(turn.conditions, scene) + always + missed
        return all(verdict.held is not False for verdict in result.verdicts)

    async def _message(self, user: User, stored: str | None, result: TurnResult) -> Message:
        variables = self._variables.all
        if user.press:
            return self._press(user.press, result)
        wordings = [user.text] if user.text else user.one_of or []
        # A captured value belongs to its own session, so a text that uses one is filled afresh.
        if stored is not None and not (
            is_masked(stored) or any(self._variables.is_captured(w.names) for w in wordings)
        ):
            return Message(stored)
        if stored is not None and wordings:
            texts = [wording.text(variables) for wording in wordings]
            return Message(get_close_matches(stored, texts, n=1, cutoff=0)[0])
        if wordings:
            return Message((user.text or random.choice(wordings)).text(variables))
        from monitor.llm.user import next_message

        instruction, persona = user.goal or user.generate, self._script.case.persona
        assert self._llm and instruction  # the loader has seen to both
        text = await next_message(
            self._llm,
            instruction=await self._for_llm(instruction),
            is_goal=user.goal is not None,
            persona=await self._for_llm(persona) if persona else None,
            conversation=await self._redacted(),
        )
        return Message(text)

    def _press(self, title: Template, result: TurnResult) -> Message:
        *_, last = self._play.greeting, *self._play.replies()
        if last and "buttons" in last.unreadable:
            raise PlayError(Reason.REPLY_SHAPE, last.unreadable["buttons"])
        buttons = last.buttons if last else []
        for button in buttons:
            if fold(button.title) == fold(title.text(self._variables.all)):
                return Message(button.title, button)
        offered = ", ".join(f"[{button.title}]" for button in buttons) or "no buttons"
        expected = f"press: {title.preview(self._variables.given)}"
        result.verdicts.append(Verdict("press", False, expected, offered))
        raise PlayError(Reason.CONDITION, "the button to press was not offered")

    async def _capture(self, turn: Turn, reply: Reply, uncaptured: list[str]) -> list[str]:
        """Before the conditions, so that the teardown has its values after a failing turn too."""
        missing = await self._variables.capture(turn.capture, reply)
        for name in missing:
            if turn.capture[name].data and "data" in reply.unreadable:
                raise PlayError(Reason.REPLY_SHAPE, reply.unreadable["data"])
        return [name for name in missing if name in uncaptured]

    def _scene(self, reply: Reply, earlier: Sequence[Reply] = ()) -> Scene:
        return Scene(
            reply,
            self._variables.all,
            earlier,
            conversation=self._redacted,
            fill=self._for_llm,
            llm=self._llm,
            backends=self._backends,
        )

    async def _evaluate(self, checks: Sequence[Check], scene: Scene) -> list[Verdict]:
        return await evaluate(checks, scene, self._variables.given)

    async def _redacted(self) -> list[Exchange]:
        return await redact_exchanges(self._play, self._script.redact)

    async def _for_llm(self, template: Template) -> str:
        return await redact_filled(self._play, self._script.redact, self._variables.all, template)


def _not_captured(name: str, turn: Turn) -> Verdict:
    return Verdict("capture", False, f"capture: {{{name}: {turn.capture[name]}}}", "no such value")


def _raise_unless_held(result: TurnResult) -> None:
    for verdict in result.unmet:
        if verdict.held is False:
            raise PlayError(Reason.CONDITION, f"expected {verdict.expected}")
        reason = verdict.reason or Reason.INTERNAL
        raise PlayError(reason, f"could not check {verdict.expected}", verdict.observed)
