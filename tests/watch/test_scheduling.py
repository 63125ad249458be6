import asyncio

import pytest

from monitor.records.outcomes import Reason
from monitor.records.plays import CaseKey
from monitor.records.runs import Run, RunKind
from monitor.store import leases, teardowns
from monitor.watch.overview import Health
from tests.support.processes import eventually
from tests.support.watching import START, World, suite

KEY = ("support", "s")
CLEANING = "setup: {backend: api, path: /new, capture: {id: $.id}}, "
CLEANING += "teardown: {backend: api, method: delete, path: '/claims/{{ id }}'}"


def hang(bot, message):
    """Makes the bot leave this message unanswered until the test ends."""

    async def handler(seen):
        answer = bot(seen)
        if seen.path == "/" and seen.json["message"] == message:
            await asyncio.sleep(600)
        return answer

    bot.server.handler = handler


async def test_an_interval_suite_runs_at_start_unless_its_slot_was_played(world):
    world.write(s=suite("a"))
    for _ in range(2):
        async with world.started():
            await world.run()
    assert world.bot.heard == ["a"]


async def test_a_cron_suite_waits_for_its_time(world):
    world.write(s=suite("a", schedule="0 9 * * *"))
    async with world.started():
        await world.run()
        assert (world.bot.heard, world.overview.suites[0].health) == ([], Health.WAITING)
        await world.run(86400)
    assert world.bot.heard == ["a"]


async def test_a_late_run_is_caught_up_once_and_the_rest_count_as_skipped(world):
    world.write(s=suite("a"))
    async with world.started():
        await world.run()
        world.now += 4 * 300
        assert world.overview.suites[0].health is Health.OVERDUE
        await world.run()
        standing = world.overview.suites[0]
    assert (standing.summary.runs, standing.summary.skipped_runs) == (2, 3)
    assert (standing.health, standing.due_at > world.now) == (Health.OK, True)


async def test_a_due_time_from_before_the_first_start_is_no_skip(world):
    world.write(s=suite("a"))
    async with world.started():
        world.now += 300
        await world.run()
        assert world.overview.suites[0].summary.skipped_runs == 0


async def test_a_tighter_schedule_counts_no_skips(world):
    world.write(s=suite("a", schedule="1d"))
    async with world.started():
        await world.run(3600)
        world.write(s=suite("a", schedule="1m"))
        await world.reload()
        await world.run(60)
        assert world.overview.suites[0].summary.skipped_runs == 0


async def test_runs_go_on_after_the_clock_is_set_back(world):
    world.write(s=suite("a"))
    async with world.started():
        await world.run(900)
        world.now -= 900
        await world.run(900)
        assert len(world.runs) == 8


async def test_side_effects_get_no_play_at_start_and_no_rerun(world):
    world.write(s=suite("a", ("pay", "side_effects: true")))
    world.bot.broken = {"pay"}
    async with world.started():
        await world.run()
        assert world.bot.heard == ["a"]
        await world.run(3 * 300)
    assert world.bot.heard.count("pay") == 3


async def test_a_hung_run_ends_at_its_deadline_as_inconclusive(world):
    world.write(s=suite("a", "slow", head="deadline: 1s"))
    hang(world.bot, "slow")
    async with world.started():
        await world.run()
        assert world.runs[0].reasons["slow"] is Reason.DEADLINE


async def test_an_interrupted_run_is_no_failure_and_is_played_again_without_side_effects(world):
    world.write(s=suite("slow", ("pay", "side_effects: true")))
    hang(world.bot, "slow")
    async with world.started() as watch:
        running = asyncio.create_task(watch.advance(KEY))
        await eventually(lambda: len(world.bot.heard) == 2)
        running.cancel()
        await asyncio.wait([running])
        assert world.runs == []
        world.bot.server.handler = world.bot
        await watch.advance(KEY)
        assert [run.reasons for run in world.runs] == [{"slow": Reason.OK}]


async def test_a_teardown_that_a_crash_left_owed_is_sent_at_the_next_start(world, monkeypatch):
    world.write(f"backends: {{api: {{url: '{world.bot.url}'}}}}", s=suite(("claim", CLEANING)))
    hang(world.bot, "claim")

    async def die(*_):
        raise asyncio.CancelledError

    async with world.started() as watch:
        running = asyncio.create_task(watch.advance(KEY))
        await eventually(lambda: "claim" in world.bot.heard)
        with monkeypatch.context() as crash:
            crash.setattr("monitor.runner.runner.tear_down", die)
            running.cancel()
            await asyncio.wait([running])
    for _ in range(2):
        async with world.started():
            await world.run()
    assert world.bot.heard == ["GET /new", "claim", "DELETE /claims/7"]


async def test_a_case_edited_or_removed_during_its_run_is_not_recorded(world):
    world.write(s=suite("a", "gone", "edited"))
    async with world.started() as watch:
        release = asyncio.Event()
        watch._coordination.slot = lambda *_: _After(release)
        running = asyncio.create_task(watch.advance(KEY))
        await eventually(lambda: world.overview.suites and watch._users.total())
        world.write(s=suite("a", ("edited", "vars: {x: 1}")))
        await world.reload()
        release.set()
        await running
        assert list(world.runs[0].reasons) == ["a"]


class _After:
    def __init__(self, event):
        self.event = event

    async def __aenter__(self):
        await self.event.wait()

    async def __aexit__(self, *_):
        pass


@pytest.fixture
def replicas(world, storage, tmp_path, time_machine):
    other = World(tmp_path, world.bot, time_machine)
    for each in (world, other):
        each.write(f"storage: '{storage}'", s=suite("a", "b"))
    return world, other


async def test_of_two_replicas_one_plays_a_due_time(replicas):
    first, second = replicas
    async with first.started(), second.started():
        await first.watch.sync()
        await asyncio.gather(first.watch.advance(KEY), second.watch.advance(KEY))
        assert len(first.runs) == 1
    assert sorted(first.bot.heard) == ["a", "b"]


async def test_a_frozen_replicas_run_moves_over_and_is_recorded_once(replicas):
    frozen, other = replicas
    async with frozen.started(), other.started():
        thaw = asyncio.Event()
        frozen.watch._coordination.slot = lambda *_: _After(thaw)
        running = asyncio.create_task(frozen.watch.advance(KEY))
        await eventually(lambda: other.read(leases.held_until, f"suite {KEY!r}"))
        other.now = await other.watch.advance(KEY)
        assert (other.now, other.runs) == (START + leases.LEASE_SECONDS, [])
        await other.watch.advance(KEY)
        thaw.set()
        await running
        assert [run.started_at for run in other.runs] == [other.now]


async def test_a_lock_holds_across_replicas(replicas, storage):
    first, second = replicas
    first.write(f"storage: '{storage}'", s=suite(("a", "lock: anna")), t=suite(("b", "lock: anna")))
    inside, most = set(), []

    async def handler(seen):
        inside.add(seen.json["message"])
        await asyncio.sleep(0.1)
        most.append(len(inside))
        inside.discard(seen.json["message"])
        return first.bot(seen)

    first.bot.server.handler = handler
    async with first.started(), second.started():
        await first.watch.sync()
        await asyncio.gather(first.watch.advance(KEY), second.watch.advance(("support", "t")))
    assert most == [1, 1]


async def test_in_a_rollout_the_old_replica_does_not_reopen_what_the_new_one_removed(
    replicas, storage
):
    old, new = replicas
    old.bot.broken = {"a"}
    async with old.started():
        await old.run(900)
        old.now += 300
        thaw = asyncio.Event()
        old.watch._coordination.slot = lambda *_: _After(thaw)
        under_way = asyncio.create_task(old.watch.advance(KEY))
        await eventually(lambda: old.read(leases.held_until, f"suite {KEY!r}"))
        new.write(f"storage: '{storage}'", s=suite("b"))
        async with new.started():
            await new.watch.sync()
            thaw.set()
            await under_way
            old.bot.heard.clear()
            await old.run(leases.LEASE_SECONDS - 1)
            assert (old.bot.heard, (await old.watch.keep_up()).stands_by) == ([], True)
            assert [message["status"] for message in old.notifications] == ["firing", "resolved"]
        old.now += 2
        assert not (await old.watch.keep_up()).stands_by
        await old.run()
        assert sorted(set(old.bot.heard)) == ["a", "b"]


async def test_a_teardown_owed_by_a_suite_that_is_gone_is_reported_and_forgotten(world):
    world.write(s=suite("a"))
    async with world.started() as watch:
        owed = teardowns.Owed("play", CaseKey("support", "gone", "claim"), {"id": "7"})
        await watch.store.write(teardowns.owe, owed)
        await watch.store.write(leases.take, "suite ('support', 'gone')", "its run", world.now)
        await watch.keep_up()
        assert world.notifications == []
        world.now += leases.LEASE_SECONDS
        await watch.keep_up()
        assert "gone/claim may have left test data behind" in world.notifications[0]["summary"]
        assert world.read(teardowns.suites_owing) == []


async def test_a_calibration_lets_a_due_run_go_first(world):
    world.write(s=suite("a"))
    async with world.started() as watch:
        await watch.sync()
        run = Run("extra", *KEY, RunKind.CALIBRATION, world.now)
        calibrating = asyncio.create_task(watch.play_extra(run, watch.plan.project.scripts))
        await asyncio.wait([calibrating], timeout=0.1)
        assert world.bot.heard == []
        await watch.advance(KEY)
        assert await calibrating


async def test_a_suite_is_not_ok_while_a_case_that_a_restart_left_out_is_unknown_or_failing(world):
    world.write(s=suite("a", ("pay", "side_effects: true")))
    world.bot.broken = {"pay"}
    async with world.started():
        await world.run()
        assert world.overview.suites[0].health is Health.WAITING
        await world.run(300)
    world.now += 300
    async with world.started():
        await world.run()
        assert list(world.runs[-1].reasons) == ["a"]
        assert world.overview.suites[0].health in (Health.FAILING, Health.SUSPECT)


async def test_a_due_run_waits_for_a_guest_only_briefly(world):
    world.write(s=suite("a"))
    async with world.started() as watch:
        await watch.store.write(leases.take, f"suite {KEY!r}", f"{leases.GUEST}x", world.now)
        assert world.now < await watch.advance(KEY) <= world.now + 1


async def test_side_effects_that_were_due_while_no_daemon_was_up_count_as_skipped(world):
    world.write(s=suite(("pay", "side_effects: true")))
    for skipped in (0, 3):
        async with world.started():
            await world.run()
            assert (world.overview.suites[0].summary.skipped_runs, world.bot.heard) == (skipped, [])
        world.now += 900
