from contextlib import aclosing
from dataclasses import replace

import pytest

from monitor.records.outcomes import Reason
from monitor.runner.rejudge import rejudge
from tests.support import judged
from tests.support.judged import checking
from tests.support.llm import FAULTS, saying

stage = judged.stage


async def judged_again(stage, case, *, judge=None, fault=None, edit=lambda play: play, **more):
    project = stage.load(case, **more)
    async with aclosing(project.runner()) as runner:
        play = await runner.play(project.scripts[0])
        assert play.outcome == "pass"
        stage.llm.judge, stage.llm.fault = judge or stage.llm.judge, fault
        heard = list(stage.heard)
        result = await rejudge(project.scripts[0], edit(play), runner.llm)
    assert stage.heard == heard
    return result


async def test_the_judge_is_asked_exactly_what_it_was_asked_in_the_play(stage):
    stage.answer, stage.llm.user = lambda message: f"Order 42: {message}", saying("a", "b")
    case = (
        "turns: [{user: hi, capture: {id: '\\d+'}, conditions: [{judge: 'Names {{ id }}'}]}, "
        "{user: {goal: Say b.}, conditions: [{contains: ': b'}, {judge: '{{ unique }}'}]}]"
    )
    assert await judged_again(stage, case, suite="conditions: [{judge: polite}]") is True
    prompts = [seen.body for seen in stage.llm.calls("judge")]
    assert prompts[:4] == prompts[4:]


@pytest.mark.parametrize(("condition", "before"), [("judge: a", True), ("not: {judge: a}", False)])
async def test_a_judge_that_has_changed_its_mind_is_found_out(stage, condition, before):
    stage.llm.judge = lambda *_: before
    assert await judged_again(stage, checking(condition), judge=lambda *_: not before) is False


async def test_a_judge_that_is_down_tells_nothing(stage):
    assert await judged_again(stage, checking("judge: a"), fault=FAULTS["down"]) is None


async def test_a_spent_budget_tells_nothing(stage):
    assert await judged_again(stage, checking("judge: a"), llm="budget: {calls: 1}") is None


@pytest.mark.parametrize("change", [{"turns": []}, {"reason": Reason.CONDITION}])
async def test_a_play_that_does_not_fit_tells_nothing(stage, change):
    case = checking("judge: a")
    assert await judged_again(stage, case, edit=lambda play: replace(play, **change)) is None


async def test_a_masked_value_is_not_blamed_on_the_judge(stage):
    stage.answer, stage.llm.judge = lambda message: "DE8937", lambda *_: False
    case = checking("contains: DE8937", "any_of: [{contains: DE8937}, {judge: a}]")
    assert await judged_again(stage, case, config="redact: ['DE\\d+']\n") is None


async def test_no_back_end_is_asked_again(stage):
    stage.llm.fault = lambda seen: {} if seen.method == "GET" else None
    case = checking("any_of: [{http: {backend: crm}}, {judge: a}]")
    config = f"backends: {{crm: {{url: '{stage.llm.base_url}'}}}}\n"
    assert await judged_again(stage, case, config=config) is None
    assert [seen.method for seen in stage.llm.requests].count("GET") == 1
