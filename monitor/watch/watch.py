"""One watched run: claim, play, detect, commit. `serve`, `--once` and "run now" all use this."""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import partial

from sqlalchemy import Connection

from monitor.detection.decisions import Decision
from monitor.project.project import Project
from monitor.records.plays import Play
from monitor.records.runs import Run, RunKind, SuiteKey
from monitor.runner.rejudge import rejudge
from monitor.runner.runner import Runner
from monitor.runner.script import Script
from monitor.runner.variables import new_id
from monitor.store import leases, runs, suites, teardowns
from monitor.store.errors import LeaseLostError, StoreError
from monitor.store.store import Store
from monitor.watch import claiming, committing, upkeep
from monitor.watch.announcing import announce_failed_teardown
from monitor.watch.claiming import Claim, Wait
from monitor.watch.holding import Holder, StoredCoordination
from monitor.watch.plan import Plan, PlannedSuite
from monitor.watch.spending import StoredLedger
from monitor.watch.syncing import is_superseded, sync

log = logging.getLogger(__name__)

RETRY_SECONDS = 2
_LEASE_POLL_SECONDS = 0.25
_GIVE_WAY_SECONDS = leases.LEASE_SECONDS + 5


class Listener:
    """Told of what a watch does, on the event loop."""

    @contextmanager
    def running(self, planned: PlannedSuite, run: Run) -> Iterator[None]:
        """Around a run's plays and its commit."""
        yield

    def stored(self, run: Run | None, decision: Decision) -> None:
        """`run` is None if no case was played: the judge was asked again, or files were loaded."""

    def passed_over(self, planned: PlannedSuite) -> None:
        """A due time had nothing to play."""


class Watch:
    def __init__(
        self,
        store: Store,
        project: Project,
        listener: Listener | None = None,
        clock: Callable[[], float] = time.time,
        *,
        guest: bool = False,
    ) -> None:
        """A `guest` works beside the daemon, and its files do not replace the daemon's."""
        self.store = store
        self.clock = clock
        # How long a run's results wait for a store that is down, before they are dropped.
        self.commit_patience = 30.0
        self.holder = Holder(store, clock, guest=guest)
        self._listener = listener or Listener()
        self._coordination = StoredCoordination(self.holder)
        self._users: Counter[Runner] = Counter()
        self._syncing = asyncio.Lock()
        self._synced: Plan | None = None
        self.plan = Plan(project)
        self._runner = self._new_runner()

    async def swap(self, plan: Plan) -> None:
        """Runs under way end on the old configuration's connections."""
        async with self.runner():
            self.plan = plan
            self._runner = self._new_runner()

    async def prepare(self) -> None:
        """Load the LLM's SDK now, not beside plays whose latency it would distort."""
        if self._runner.llm and any(script.needs_llm for script in self.plan.project.scripts):
            await self._runner.llm.prepare()

    async def aclose(self) -> None:
        await self._runner.aclose()

    @asynccontextmanager
    async def runner(self) -> AsyncIterator[Runner]:
        """The present one, kept open for the block even across a reload."""
        runner = self._runner
        self._users[runner] += 1
        try:
            yield runner
        finally:
            self._users[runner] -= 1
            if runner is not self._runner and not self._users[runner]:
                del self._users[runner]
                await runner.aclose()

    async def sync(self) -> None:
        """Tell the store of the present configuration, unless that is done."""
        async with self._syncing:
            if (plan := self.plan) is not self._synced:
                decision = await self.store.write(sync, plan, self.clock())
                self._synced = plan
                self._listener.stored(None, decision)

    async def keep_up(self) -> upkeep.Upkeep:
        await self.sync()
        done = await self.store.write(upkeep.keep_up, self.plan, self.clock())
        self._listener.stored(None, done.decision)
        return done

    async def advance(
        self, key: SuiteKey, *, due_by: float | None = math.inf, side_effects_from: float = 0
    ) -> float | None:
        """Do the next thing that is due for a suite. Raises StoreError.

        Returns when to call again besides at its next due time, which may be at once. Due times
        after `due_by` are left for later, and all of them if it is None; those before
        `side_effects_from` get harmless cases only.
        """
        await self.sync()
        plan = self.plan
        if key not in plan.suites:
            return None
        planned = plan.suites[key]
        async with self.holder.token() as token, self.runner() as runner:
            claim = await self.store.write(
                claiming.claim_due,
                *(plan, planned, token, self.clock()),
                due_by=due_by,
                side_effects_from=side_effects_from,
            )
            if isinstance(claim, Wait):
                if claim.passed_over:
                    self._listener.passed_over(planned)
                return claim.until
            for owed in claim.owed:
                await self._make_up(runner, planned, owed)
            if claim.rejudge:
                await self._judge_again(runner, planned, claim.rejudge, token)
            elif claim.scripts:
                run = Run(new_id(), *key, claim.kind, self.clock(), claim.due)
                decision = await self._play(runner, planned, run, claim, token)
                for witness in decision.witnesses if decision else ():
                    await self.advance((planned.suite.bot, witness), due_by=None)
                return decision.follow_ups.due_at if decision else None
            else:
                await self.holder.release(token)
            return self.clock()

    async def play_extra(
        self,
        run: Run,
        scripts: Sequence[Script],
        on_played: Callable[[Play], None] | None = None,
    ) -> Decision | None:
        """A manual or calibration run, as soon as the suite is free. None if it was not stored."""
        planned = self.plan.suites[run.bot, run.suite]
        # One calibration run follows another, and would starve the schedule.
        patience = _GIVE_WAY_SECONDS if run.kind is RunKind.CALIBRATION else 0
        insist_at = time.monotonic() + patience
        async with self.holder.token() as token, self.runner() as runner:
            while not await self.store.write(
                claiming.claim_extra,
                *(planned, token, self.clock()),
                gives_way=time.monotonic() < insist_at,
            ):
                await asyncio.sleep(_LEASE_POLL_SECONDS)
            run.started_at = self.clock()
            claim = Claim(run.kind, list(scripts))
            return await self._play(runner, planned, run, claim, token, on_played)

    def _new_runner(self) -> Runner:
        ledger = StoredLedger(self.store, self.plan, self.clock)
        return self.plan.project.runner(self._coordination, ledger)

    async def _play(
        self,
        runner: Runner,
        planned: PlannedSuite,
        run: Run,
        claim: Claim,
        token: str,
        on_played: Callable[[Play], None] | None = None,
    ) -> Decision | None:
        with self._listener.running(planned, run):
            scripts = claim.scripts
            plays = await runner.play_all(scripts, deadline=planned.deadline, on_played=on_played)
            run.finished_at = self.clock()
            played = list(zip(scripts, plays, strict=True))
            commit = partial(committing.commit_run, run=run, played=played, skipped=claim.skipped)
            decision = await self._commit(planned.key, token, commit)
        if decision:
            self._listener.stored(run, decision)
        return decision

    async def _judge_again(
        self, runner: Runner, planned: PlannedSuite, play_ids: Sequence[str], token: str
    ) -> None:
        async def judge(play: Play) -> bool | None:
            script = planned.scripts.get(play.case)
            return await rejudge(script, play, runner.llm) if script and runner.llm else None

        plays = await self.store.read(runs.plays_by_id, play_ids)
        answers = dict(zip(plays, await asyncio.gather(*map(judge, plays.values())), strict=True))
        commit = partial(committing.commit_rejudged, answers=answers, now=self.clock())
        if decision := await self._commit(planned.key, token, commit):
            self._listener.stored(None, decision)

    async def _make_up(self, runner: Runner, planned: PlannedSuite, owed: teardowns.Owed) -> None:
        if script := planned.scripts.get(owed.key.case):
            failure = await runner.tear_down(script, owed.play_id, owed.values)
        else:
            failure = upkeep.CASE_IS_GONE
        await self.store.write(teardowns.settle, owed.play_id)
        if failure:
            await self.store.write(
                announce_failed_teardown, self.plan, owed.key, failure, self.clock()
            )

    async def _commit(
        self,
        key: SuiteKey,
        token: str,
        commit: Callable[[Connection, Plan, PlannedSuite], Decision],
    ) -> Decision | None:
        """Against the configuration of now, so that it revives nothing that a reload removed."""

        def transaction(db: Connection) -> Decision | None:
            leases.release_or_abort(db, token)
            plan = self.plan
            if key not in plan.suites or (not self.holder.guest and _is_outdated(db, plan, key)):
                return None
            return commit(db, plan, plan.suites[key])

        give_up_at = time.monotonic() + self.commit_patience
        while True:
            try:
                if not self.holder.guest:
                    await self.sync()
                return await self.store.write(transaction)
            except LeaseLostError:
                log.warning("%s/%s: another replica took this run over, so ours is dropped", *key)
                return None
            except StoreError:
                if time.monotonic() >= give_up_at:
                    raise
                await asyncio.sleep(RETRY_SECONDS)


def _is_outdated(db: Connection, plan: Plan, key: SuiteKey) -> bool:
    """While the run lasted, another replica loaded files in which the suite has other cases."""
    if not is_superseded(db, plan):
        return False
    progress = suites.progress(db, key)
    is_gone = progress is None or progress.removed_at is not None
    return is_gone or suites.summary(db, key).cases.keys() != plan.suites[key].scripts.keys()
