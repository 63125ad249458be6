from contextlib import aclosing

import pytest

from monitor.records.outcomes import Reason
from monitor.runner.llm_cost import most_llm_calls
from tests.support import judged
from tests.support.judged import checking
from tests.support.llm import FAULTS, completion, saying

stage = judged.stage

GENERATE = checking("contains: done", user="{generate: Say that you have moved.}")
GOAL = "{goal: Move to 01067., max_turns: 3}"
GENERATOR_FAULTS = FAULTS | {
    "blank": lambda seen: completion(' "" '),
    "an essay": lambda seen: completion("word " * 500),
    "a mask": lambda seen: completion("My PIN is [secret]"),
}


def calling_tools(message):
    """A bot that calls the tool that the message names."""
    return {"reply": f"Did {message}.", "tools": [{"name": message}]}


async def test_generated_and_scripted_turns_mix(stage):
    stage.llm.user = saying('"bin umgezogen {{ 7*7 }}"')
    stage.answer = lambda message: {"reply": "Hello.", "data": {"internal": "hidden"}}
    await stage.play(
        "persona: In a hurry., vars: {city: Dresden}, "
        "turns: [{user: hi}, {user: {generate: 'Name {{ city }}.'}}, {user: bye}]"
    )
    assert stage.heard == ["hi", "bin umgezogen {{ 7*7 }}", "bye"]
    system, conversation = (each["content"] for each in stage.llm.requests[0].json["messages"])
    assert "In a hurry." in system
    assert "Name Dresden." in system
    assert '{"bot":"Hello."}' in conversation


@pytest.mark.parametrize("fault", GENERATOR_FAULTS)
async def test_a_failing_generator_sends_nothing_to_the_bot(stage, fault):
    stage.llm.fault = GENERATOR_FAULTS[fault]
    play = await stage.play(GENERATE, llm="timeout: 50ms" * (fault == "slow"))
    assert (play.reason, stage.heard) == (Reason.GENERATOR, [])


async def test_an_empty_message_is_asked_for_again(stage):
    stage.llm.user = saying("", "hello")
    assert ((await stage.play(GENERATE)).outcome, stage.heard) == ("pass", ["hello"])


async def test_a_goal_is_reached_by_the_tools_of_all_its_exchanges(stage):
    stage.answer, stage.llm.user = calling_tools, saying("find", "move", "more")
    play = await stage.play(checking("tool: find", "tool: move", "judge: polite", user=GOAL))
    assert (play.outcome, stage.heard) == ("pass", ["find", "move"])
    assert len(stage.llm.calls("judge")) == 1


async def test_a_goal_that_is_not_reached_in_time_fails(stage):
    play = await stage.play(checking("tool: move", user=GOAL))
    assert (play.outcome, len(stage.heard)) == ("fail", 3)


async def test_the_suites_conditions_hold_for_each_exchange_of_a_goal(stage):
    stage.answer, stage.llm.user = calling_tools, saying("Traceback", "move")
    always = "conditions: [{not: {contains: Traceback}}]"
    play = await stage.play(checking("tool: move", user=GOAL), suite=always)
    assert (play.outcome, stage.heard) == ("fail", ["Traceback"])


@pytest.mark.parametrize(("role", "reason"), [(b"You judge", "judge"), (b"Done.", "generator")])
async def test_an_llm_that_fails_within_a_goal_is_not_the_bots_fault(stage, role, reason):
    stage.llm.fault = lambda seen: FAULTS["down"](seen) if role in seen.body else None
    condition = "judge: moved" if reason == "judge" else "tool: move"
    assert (await stage.play(checking(condition, user=GOAL))).reason == reason


async def test_a_replay_sends_the_same_words_without_the_generator(stage):
    stage.answer, stage.llm.user = calling_tools, saying("hello", "find", "move", "other")
    project = stage.load(
        "turns: [{user: {one_of: [a, b, c, d, e, f, g, h]}}, {user: {generate: Greet.}}, "
        f"{{user: {GOAL}, conditions: [{{tool: move}}]}}]"
    )
    async with aclosing(project.runner()) as runner:
        play = await runner.play(project.scripts[0])
        again = await runner.play(project.scripts[0], replaying=play)
    assert (again.outcome, stage.heard[4:]) == ("pass", stage.heard[:4])
    assert len(stage.llm.requests) == 3


async def test_one_of_varies_without_an_llm(stage):
    await stage.play_all(checking("contains: done", user="{one_of: [a, b]}"), times=30)
    assert (set(stage.heard), stage.llm.requests) == ({"a", "b"}, [])


@pytest.mark.parametrize(
    ("case", "always", "calls"),
    [
        (checking("contains: done"), "", 0),
        (GENERATE, "", 1),
        (checking("judge: a", "not: {grounded: true}", "similar: b"), "{judge: c}", 2),
        (checking("judge: unreachable", user=GOAL), "{judge: c}", 9),
    ],
)
async def test_the_most_calls_are_those_of_the_dearest_play(stage, case, always, calls):
    stage.llm.judge = lambda question, _: "unreachable" not in question
    suite = f"conditions: [{always}]"
    await stage.play(case, suite=suite, llm="cache_for: 0")
    [script] = stage.load(case, suite=suite).scripts
    assert most_llm_calls(script) == len(stage.llm.requests) == calls
