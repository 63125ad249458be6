import pytest

from monitor.records.controls import ControlKind, Scope
from monitor.records.outcomes import Outcome
from monitor.store import history, retention, runs, suites
from monitor.watch import actions
from monitor.watch.overview import Health
from tests.support.watching import suite

HOUR = 3600


def statuses(world):
    return [message["status"] for message in world.notifications]


@pytest.fixture
async def healthy(world):
    """Two cases that have passed for an hour."""
    world.write(s=suite("a", "b", head="runbook: https://wiki.example/a"))
    async with world.started():
        await world.run(HOUR)
        yield world


async def test_a_break_pages_once_and_resolves_under_one_id_across_restarts(world, storage):
    world.write(f"storage: '{storage}'", s=suite("a", "b"))
    for broken in ((), {"a"}, {"a"}, (), ()):
        world.bot.broken = broken
        async with world.started():
            await world.run(HOUR / 2)
            told = world.notifications
    assert [(m["status"], m["kind"]) for m in told] == [
        ("firing", "regression"),
        ("resolved", "regression"),
    ]
    assert told[0]["id"] == told[1]["id"]
    assert told[0]["cases"] == [{"suite": "s", "case": "a"}]


async def test_reruns_confirm_before_the_next_run_and_count_in_no_rate(healthy):
    healthy.bot.broken, healthy.bot.model = {"a"}, "model-b"
    await healthy.run(300 + 61)
    (alert,) = healthy.notifications
    summary = healthy.overview.suites[0].summary
    assert summary.reruns > 0
    assert summary.cases["a"].results[Outcome.FAIL] == summary.runs - 13
    assert alert["runbooks"] == ["https://wiki.example/a"]
    assert alert["details"][0]["evidence"]["expected"] == ["contains: fine"]


async def test_a_blip_shorter_than_confirm_for_pages_nobody(healthy):
    await healthy.run(healthy.overview.suites[0].due_at - healthy.now - 1)
    healthy.bot.broken = {"a", "b"}
    await healthy.run(20)
    assert healthy.overview.suites[0].health is Health.SUSPECT
    healthy.bot.broken = ()
    await healthy.run(HOUR)
    assert (healthy.notifications, healthy.overview.suites[0].health) == ([], Health.OK)


async def test_a_bot_that_is_down_is_one_incident_and_gets_no_more_reruns(world):
    world.write(s=suite("a", "b"), t=suite("c", "d"))
    async with world.started():
        await world.run(HOUR)
        world.bot.status = 503
        await world.run(HOUR / 2)
        world.bot.heard.clear()
        await world.run(HOUR / 2)
        assert [message["kind"] for message in world.notifications] == ["outage"]
    assert len(world.bot.heard) == 6 * 4


async def test_a_daily_suite_does_not_look_healthy_while_its_bot_is_down(world):
    world.write(s=suite("a", "b"), t=suite("c", "d"), u=suite("e", schedule="1d"))
    async with world.started():
        await world.run(HOUR)
        world.bot.status = 503
        await world.run(HOUR / 2)
        assert world.overview.suites[-1].health in (Health.SUSPECT, Health.INCIDENT)


async def test_errors_in_one_small_suite_are_no_outage_since_a_daily_suite_is_asked(world):
    world.write(s=suite("a", "b", "c"), t=suite("d", "e", "f", "g", schedule="1d"))
    async with world.started():
        await world.run(HOUR)
        world.bot.erring = {"a", "b", "c"}
        await world.run(HOUR / 2)
        assert [message["kind"] for message in world.notifications] == ["regression"]


async def test_removing_a_failing_case_closes_its_incident_as_removed(healthy):
    healthy.bot.broken = {"a"}
    await healthy.run(HOUR / 2)
    healthy.write(s=suite("b"))
    await healthy.reload()
    assert healthy.notifications[-1]["resolution"] == "removed"
    assert list(healthy.overview.suites[0].summary.cases) == ["b"]


async def test_what_opened_in_a_silence_pages_when_that_ends(healthy):
    await healthy.do(actions.hold, ControlKind.SILENCE, Scope(suites=("s",)), HOUR)
    healthy.bot.broken = {"a"}
    await healthy.run(HOUR - 1)
    assert (statuses(healthy), len(healthy.overview.incidents)) == ([], 1)
    await healthy.run(300)
    assert statuses(healthy) == ["firing"]


async def test_what_came_and_went_in_a_maintenance_window_tells_nobody(healthy):
    window = "maintenance: {reason: migration, start: 2027-01-01, duration: 100d}"
    healthy.write(window, s=suite("a", "b"))
    await healthy.reload()
    healthy.bot.broken = {"a"}
    await healthy.run(HOUR / 2)
    assert healthy.overview.incidents
    healthy.bot.broken = ()
    await healthy.run(HOUR)
    assert (statuses(healthy), healthy.overview.incidents) == ([], [])


async def test_a_silence_holds_back_no_resolution_and_no_other_case(healthy):
    await healthy.do(actions.hold, ControlKind.SILENCE, Scope(cases=("b",)), 9 * HOUR)
    healthy.bot.broken = {"a", "b"}
    await healthy.run(HOUR / 2)
    await healthy.do(actions.hold, ControlKind.SILENCE, Scope(), 9 * HOUR)
    healthy.bot.broken = ()
    await healthy.run(HOUR)
    assert statuses(healthy) == ["firing", "resolved"]


async def test_a_pause_stops_the_traffic_and_skips_nothing(healthy):
    await healthy.do(actions.hold, ControlKind.PAUSE, Scope(), 9 * HOUR)
    healthy.bot.heard.clear()
    await healthy.run(HOUR)
    assert (healthy.bot.heard, healthy.overview.suites[0].health) == ([], Health.PAUSED)
    await healthy.do(actions.resume, ControlKind.PAUSE, Scope(), ())
    await healthy.run(300)
    assert sorted(healthy.bot.heard) == ["a", "b"]
    assert healthy.overview.suites[0].summary.skipped_runs == 0


async def test_a_critical_case_pages_at_once_and_stays_until_accepted(world):
    world.write(s=suite(("leak", "critical: true")))
    async with world.started() as watch:
        await world.run(HOUR)
        world.bot.broken = {"leak"}
        await world.run(300)
        world.bot.broken = ()
        await world.run(HOUR)
        assert statuses(world) == ["firing"]
        await world.do(actions.accept, watch.plan, Scope(cases=("leak",)))
        assert world.notifications[-1]["resolution"] == "accepted"


async def test_a_case_that_never_passes_cannot_be_accepted(healthy):
    healthy.bot.broken = {"a"}
    await healthy.run(HOUR / 2)
    with pytest.raises(actions.RefusedError):
        await healthy.do(actions.accept, healthy.watch.plan, Scope(cases=("a",)))
    assert statuses(healthy) == ["firing"]


async def test_a_mark_near_the_onset_is_in_the_alert(healthy):
    await healthy.do(actions.mark, healthy.watch.plan.settings, (), reason="release 2.14")
    healthy.bot.broken = {"a"}
    await healthy.run(HOUR / 2)
    assert "release 2.14" in [change["summary"] for change in healthy.notifications[0]["changes"]]


async def test_an_incidents_last_good_play_outlives_ordinary_passes(healthy):
    healthy.bot.broken = {"a"}
    await healthy.run(HOUR / 2)
    store, limits = healthy.watch.store, healthy.watch.plan.settings.retention
    await store.write(retention.protect_evidence)
    await store.write(retention.prune, limits, healthy.now + 48 * HOUR)
    (case,) = healthy.overview.incidents[0].cases
    assert len(healthy.read(runs.plays_by_id, [case.last_good_play, case.first_bad_play])) == 2
    assert healthy.read(history.play_ids, healthy.runs[0].id) == {}


async def test_a_teardown_that_keeps_failing_is_reported_once(world):
    clean = "teardown: {backend: api, path: /x, status: 204}"
    world.write(f"backends: {{api: {{url: '{world.bot.url}'}}}}", s=suite(("a", clean)))
    async with world.started():
        await world.run(900)
        (notice,) = world.notifications
        assert "s/a may have left test data behind" in notice["summary"]
        assert world.overview.suites[0].summary.failed_teardowns == 3


async def test_a_pass_is_kept_longer_only_while_it_is_among_the_last_good_ones(healthy):
    store, limits = healthy.watch.store, healthy.watch.plan.settings.retention
    for _ in range(12):
        await healthy.run(300)
        await store.write(retention.protect_evidence)
    await store.write(retention.prune, limits, healthy.now + 48 * HOUR)
    left = {p for run in healthy.runs for p in healthy.read(history.play_ids, run.id).values()}
    assert left == set(healthy.overview.suites[0].summary.kept_plays) != set()


async def test_what_was_learned_of_a_removed_bot_goes_with_its_history(healthy):
    healthy.path.write_text(healthy.path.read_text().replace("support:", "renamed:"))
    await healthy.reload()
    limits = healthy.watch.plan.settings.retention
    await healthy.watch.store.write(retention.prune, limits, healthy.now + limits.history + 1)
    assert healthy.read(suites.bot_names) == ["renamed"]
