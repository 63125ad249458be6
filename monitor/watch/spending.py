"""The LLM's budget and cached verdicts, kept in the store for all replicas and restarts."""

from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import Connection

from monitor.llm.ledger import DAY, Call, Ledger
from monitor.llm.settings import Budget
from monitor.store import counters, verdicts
from monitor.store.errors import StoreError
from monitor.store.store import Store
from monitor.watch.announcing import announce_spent_budget
from monitor.watch.holding import as_inconclusive
from monitor.watch.plan import Plan


def day_of(time: float) -> str:
    return str(int(time // DAY))


class StoredLedger(Ledger):
    def __init__(self, store: Store, plan: Plan, clock: Callable[[], float]) -> None:
        super().__init__(clock)
        self._store = store
        self._plan = plan

    async def reserve(self, budget: Budget) -> bool:
        with as_inconclusive():
            return await self._store.write(_reserve, self._plan, budget, self._clock())

    async def record(self, call: Call) -> None:
        with suppress(StoreError):  # the answer is paid for, and still good
            await self._store.write(_record, call, self._clock())

    async def recall(self, key: str) -> str | None:
        with as_inconclusive():
            return await self._store.read(verdicts.recall, key, self._clock())

    async def remember(self, key: str, verdict: str, lifetime: float) -> None:
        with suppress(StoreError):
            await self._store.write(verdicts.remember, key, verdict, self._clock() + lifetime)


def _spend(db: Connection, what: str, amount: int, now: float) -> int:
    return counters.add(db, counters.LLM_DAY, day_of(now), what, amount, now)


def _reserve(db: Connection, plan: Plan, budget: Budget, now: float) -> bool:
    if _spend(db, "calls", 1, now) <= budget.calls and _spend(db, "tokens", 0, now) < budget.tokens:
        return True
    _spend(db, "calls", -1, now)
    if _spend(db, "refusals", 1, now) == 1:
        announce_spent_budget(db, plan, now)
    return False


def _record(db: Connection, call: Call, now: float) -> None:
    if call.result.is_free and _spend(db, "calls", -1, now) < 0:  # reserved before midnight
        _spend(db, "calls", 1, now)
    _spend(db, "tokens", call.input_tokens + call.output_tokens, now)
    counters.add(db, counters.LLM_CALLS, call.role, call.result, 1, now)
    counters.add(db, counters.LLM_TOKENS, call.role, "input", call.input_tokens, now)
    counters.add(db, counters.LLM_TOKENS, call.role, "output", call.output_tokens, now)
