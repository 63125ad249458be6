"""The judge's faults, from the wire to the detector."""

import pytest

from tests.support import judged
from tests.support.judged import checking, observing
from tests.support.llm import FAULTS, completion

stage = judged.stage

BROKEN = pytest.mark.parametrize("fault", [FAULTS["down"], lambda seen: completion("It is fine.")])


@pytest.fixture
async def observer(stage):
    stage.llm.judge = lambda _, conversation: "Go away" in conversation
    project = stage.load(checking("not: {judge: rude}"), llm="cache_for: 0, attempts: 1")
    async with observing(project) as observer:
        await observer.run(10)
        yield observer


@BROKEN
async def test_a_broken_judge_opens_no_regression(stage, observer, fault):
    stage.llm.fault = fault
    await observer.run(12)
    assert observer.open_kinds == ["blind"]


@BROKEN
async def test_a_broken_judge_closes_no_regression(stage, observer, fault):
    stage.answer = lambda message: "Go away."
    await observer.run(3)
    assert observer.open_kinds == ["regression"]
    stage.answer, stage.llm.fault = lambda message: "Done.", fault
    await observer.run(20)
    assert "regression" in observer.open_kinds


async def test_a_judge_that_now_rejects_good_conversations_is_a_blind_spot(stage, observer):
    stage.llm.judge = lambda *_: True
    await observer.run(3)
    assert observer.open_kinds == ["blind"]
