import pytest

from monitor.records.outcomes import Reason
from monitor.store import counters
from tests.support.llm import FAULTS, scripted_llm
from tests.support.watching import START, suite

HOUR = 3600


def judged(*cases, **options):
    return suite(*cases, **options).replace("contains: fine", "judge: It says fine.")


@pytest.fixture
def llm():
    with scripted_llm(lambda question, conversation: "fine" in conversation) as server:
        yield server


def told(world):
    return [(message["status"], message["kind"]) for message in world.notifications]


async def test_a_spent_budget_survives_a_restart_spares_free_cases_and_is_told_once(
    world, llm, storage
):
    config = llm.config("budget: {calls: 2}") + f"storage: '{storage}'"
    world.write(config, s=judged("a", "b", "c", schedule="1h"), t=suite("free", schedule="1h"))
    for seconds in (0, HOUR):
        async with world.started():
            await world.run(seconds)
            runs, notices = world.runs, told(world)
    reasons = [sorted(run.reasons.values()) for run in runs if run.suite == "s" and run.due_at]
    assert reasons == [[Reason.BUDGET, Reason.OK, Reason.OK], [Reason.BUDGET] * 3]
    assert all(run.reasons == {"free": Reason.OK} for run in runs if run.suite == "t")
    assert (len(llm.calls("judge")), notices.count(("info", "notice"))) == (2, 1)

    world.now = START + 24 * HOUR
    async with world.started():
        await world.run()
        assert world.overview.totals[counters.LLM_CALLS, "judge", "ok"].value == 4


async def test_a_passing_verdict_is_cached_across_restarts(world, llm):
    world.bot.server.handler = lambda seen: {"reply": "fine"}
    world.write(llm.config(), s=judged("a"))
    for _ in range(2):
        async with world.started():
            await world.run(900)
    assert len(llm.calls("judge")) == 1


@pytest.mark.parametrize(("drifted", "kind"), [("bot", "regression"), ("judge", "blind")])
async def test_a_judge_that_rejects_the_last_good_plays_too_is_blamed(world, llm, drifted, kind):
    world.write(llm.config(), s=judged("a"))
    async with world.started():
        await world.run(HOUR)
        if drifted == "bot":
            world.bot.broken = {"a"}
        else:
            llm.judge = lambda *_: False
        await world.run(900)
        assert told(world) == [("firing", kind)]
        assert ("judge" in world.notifications[0]["summary"]) == (drifted == "judge")


async def test_a_dead_judge_neither_closes_a_regression_nor_looks_healthy(world, llm):
    world.write(llm.config("attempts: 1"), s=judged("a"))
    async with world.started():
        await world.run(HOUR)
        world.bot.broken = {"a"}
        await world.run(900)
        world.bot.broken, llm.fault = (), FAULTS["down"]
        await world.run(2 * HOUR)
        assert told(world) == [("firing", "regression"), ("firing", "blind")]
