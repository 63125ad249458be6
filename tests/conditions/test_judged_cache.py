from itertools import count

import pytest

from tests.support import judged
from tests.support.judged import checking

stage = judged.stage

RUNS_A_DAY = 288


async def test_a_day_of_repeated_answers_takes_one_call(stage):
    case = checking("judge: polite", "judge: brief", "grounded: true")
    plays = await stage.play_all(case, times=RUNS_A_DAY)
    assert {play.outcome for play in plays} == {"pass"}
    assert len(stage.llm.calls("judge")) == 1
    assert plays[-1].turns[0].verdicts[0].observed == "scripted True (cached)"


@pytest.mark.parametrize(
    ("condition", "verdict", "outcome", "calls"),
    [
        ("judge: polite", False, "fail", 3),
        ("not: {judge: rude}", True, "fail", 3),
        ("not: {judge: rude}", False, "pass", 1),
    ],
)
async def test_only_a_verdict_in_the_bots_favour_is_kept(stage, condition, verdict, outcome, calls):
    stage.llm.judge = lambda *_: verdict
    plays = await stage.play_all(checking(condition), times=3)
    assert {play.outcome for play in plays} == {outcome}
    assert len(stage.llm.calls("judge")) == calls


async def test_another_answer_or_criterion_is_judged_afresh(stage):
    await stage.play_all(checking("judge: polite"), checking("judge: brief"), times=2)
    assert len(stage.llm.calls("judge")) == 2
    tickets = count()
    stage.answer = lambda message: f"Ticket {next(tickets)}"
    await stage.play_all(checking("judge: polite"), times=3)
    assert len(stage.llm.calls("judge")) == 5


async def test_the_cache_can_be_turned_off(stage):
    await stage.play_all(checking("judge: polite"), times=3, llm="cache_for: 0s")
    assert len(stage.llm.calls("judge")) == 3
