"""Judges a stored conversation again, to tell a changed judge from a changed bot."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from monitor.conditions.base import Scene
from monitor.conditions.evaluation import evaluate
from monitor.conditions.registry import Check
from monitor.config.templates import Variables
from monitor.records.outcomes import Outcome, PlayError
from monitor.records.plays import Exchange, Play, Reply, TurnResult
from monitor.records.text import as_json_text
from monitor.runner.redaction import is_masked, redact_exchanges, redact_filled
from monitor.runner.script import Script
from monitor.runner.variables import PlayVariables

if TYPE_CHECKING:
    from monitor.llm.client import Llm


async def rejudge(script: Script, play: Play, llm: "Llm") -> bool | None:
    """Whether the judge still passes a play that passed; None if that cannot be told.

    It asks past the cache, within the budget, and talks to no bot and no back end.
    """
    if play.outcome is not Outcome.PASS or len(play.turns) != len(script.case.turns):
        return None
    variables = PlayVariables(script, play.id, play)
    said: list[Exchange] = []
    verdicts: list[bool | None] = []
    try:
        for turn, result in zip(script.case.turns, play.turns, strict=True):
            earlier: list[Reply] = []
            for exchange in result.exchanges:
                if exchange.reply is None:
                    return None
                said.append(exchange)
                await variables.capture(turn.capture, exchange.reply)
                scene = partial(recorded_scene, script, said, variables.all, llm)
                # Grouped as when they were played: another prompt could get another verdict.
                own = turn.conditions if exchange is result.exchanges[-1] else []
                if turn.user.goal:
                    verdicts += await _judge(script.always, scene())
                    verdicts += await _judge(own, scene(earlier))
                else:
                    verdicts += await _judge([*own, *script.always], scene())
                if False in verdicts:
                    return False
                earlier.append(exchange.reply)
    except PlayError:
        return None
    return None if None in verdicts else True


def recorded_scene(
    script: Script,
    said: Sequence[Exchange],
    variables: Variables,
    llm: "Llm",
    earlier: Sequence[Reply] = (),
) -> Scene:
    """The last reply of a conversation that is not live, to be judged afresh."""
    play = Play("", *script.key, "", 0, turns=[TurnResult(list(said))])
    assert said[-1].reply
    conversation = partial(redact_exchanges, play, script.redact)
    fill = partial(redact_filled, play, script.redact, variables)
    return Scene(said[-1].reply, variables, earlier, conversation, fill, llm.uncached())


async def _judge(checks: Sequence[Check], scene: Scene) -> list[bool | None]:
    judged = [check for check in checks if check.is_judged]
    repeatable = [check for check in judged if all(leaf.llm_role for leaf in check.consulted)]
    verdicts = await evaluate(repeatable, scene, {})
    # Beside the judge, a plain condition may now fail on a value that was masked when stored.
    masked = is_masked(as_json_text([scene.reply, *scene.earlier]))
    held: list[bool | None] = [None] * (len(judged) - len(repeatable))
    for check, verdict in zip(repeatable, verdicts, strict=True):
        is_mixed = len(check.leaves) > len(check.consulted)
        held.append(None if masked and is_mixed and not verdict.held else verdict.held)
    return held
