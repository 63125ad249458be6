import asyncio

from monitor.llm.ledger import DAY, MAX_VERDICTS, Ledger
from monitor.llm.settings import Budget


async def test_the_budget_holds_for_calls_at_once_and_returns_at_midnight():
    now = [10 * DAY - 1]
    ledger, budget = Ledger(lambda: now[0]), Budget(calls=3)
    assert sum(await asyncio.gather(*(ledger.reserve(budget) for _ in range(9)))) == 3
    now[0] += 1
    assert await ledger.reserve(budget)


async def test_a_verdict_expires():
    now = [0]
    ledger = Ledger(lambda: now[0])
    await ledger.remember("key", "fine", 60)
    assert await ledger.recall("key") == "fine"
    now[0] = 60
    assert await ledger.recall("key") is None


async def test_the_oldest_verdicts_make_room():
    ledger = Ledger()
    for n in range(MAX_VERDICTS + 1):
        await ledger.remember(str(n), "fine", 600)
    assert [await ledger.recall(key) for key in "01"] == [None, "fine"]
