from random import Random

import orjson
import pytest
from pydantic import TypeAdapter

from monitor.detection import detector, standing
from monitor.detection.decisions import Source
from monitor.detection.state import BotState, SuiteState
from monitor.detection.watched import WatchedCase
from monitor.records.incidents import IncidentKind, NoticeKind
from monitor.records.outcomes import Reason
from tests.benchmarks.detection.world import DAY, HOUR, MINUTE, World, suite_of
from tests.detection.scenes import FIRST, kinds, named, settled

OPENED, REMINDER, RESOLVED = NoticeKind
SUITE_STATE, BOT_STATE = TypeAdapter(SuiteState), TypeAdapter(BotState)


def many_suites(count, cases, interval=300):
    return [suite_of(cases, interval, name=f"suite-{i}") for i in range(count)]


def end_all(world, reason):
    world.bot.ending = dict.fromkeys(world.bot.rates, reason)


@pytest.mark.parametrize("runs", [0, 20])
@pytest.mark.parametrize(("suites", "cases"), [(1, 1), (1, 50), (50, 1), (20, 5)])
def test_a_bot_that_is_down_is_one_outage_and_is_not_hammered(suites, cases, runs):
    world = settled(many_suites(suites, cases), runs)
    end_all(world, Reason.HTTP_STATUS)
    world.run(2 * MINUTE)
    assert [page.incident.kind for page in world.pages] == [IncidentKind.OUTAGE]
    world.run(30 * MINUTE)
    assert len(world.bot_state.incidents[0].open_cases) == suites * cases
    assert world.plays[Source.RERUN] <= 24 + suites * cases
    world.bot.ending = {}
    world.run(HOUR)
    assert kinds(world) == [OPENED, RESOLVED]


def test_a_bot_that_goes_down_late_in_a_run_is_one_outage():
    world = settled(suite_of(20), runs=30)
    world.bot.ending = dict.fromkeys(list(world.bot.rates)[15:], Reason.TIMEOUT)
    world.run(HOUR, until=lambda: world.reruns)
    end_all(world, Reason.TIMEOUT)
    world.run(HOUR)
    assert [page.incident.kind for page in world.pages] == [IncidentKind.OUTAGE]


def test_an_outage_ends_without_waiting_for_a_daily_suite():
    world = settled([suite_of(3), suite_of(3, DAY, name="daily")], runs=140)
    end_all(world, Reason.CONNECTION)
    world.run(HOUR)
    assert len(world.bot_state.incidents[0].open_cases) == 6
    world.bot.ending = {}
    world.run(HOUR)
    assert kinds(world) == [OPENED, RESOLVED]
    world.run(DAY)
    assert kinds(world) == [OPENED, RESOLVED]


@pytest.mark.parametrize("suites", [[suite_of(5)], [suite_of(1), suite_of(9, name="other")]])
def test_errors_in_a_minority_of_cases_are_a_regression(suites):
    world = settled(suites, runs=20)
    world.bot.ending[FIRST] = Reason.HTTP_STATUS
    world.run(HOUR)
    assert [(p.incident.kind, named(p)) for p in world.pages] == [("regression", ["case-0"])]
    end_all(world, Reason.HTTP_STATUS)
    world.run(HOUR)
    assert [page.incident.kind for page in world.pages] == ["regression", "outage"]


@pytest.mark.parametrize(("error_rate", "pages"), [(0.01, 0), (0.15, 1), (0.6, 1)])
def test_scattered_errors_page_once_they_are_common(error_rate, pages):
    world = settled(suite_of(20), runs=100)
    world.bot.error_rate = error_rate
    world.run(6 * HOUR)
    assert kinds(world) == [OPENED] * pages


@pytest.mark.parametrize("rate", [0, 0.5])
def test_a_model_swap_that_hits_fifty_suites_is_one_incident(rate):
    world = settled(many_suites(50, 3), runs=30)
    world.bot.rates = dict.fromkeys(world.bot.rates, rate)
    world.run(2 * HOUR)
    assert kinds(world) == [OPENED]
    assert len({case.suite for case in world.bot_state.incidents[0].cases}) == 50


def test_a_mild_fall_takes_in_suites_that_show_it_late_but_masks_no_break():
    world = settled(many_suites(20, 2), runs=100)
    *fallen, spared = world.bot.rates
    world.bot.rates |= dict.fromkeys(fallen, 0.8)
    world.run(10 * HOUR)
    assert kinds(world) == [OPENED]
    world.bot.rates[spared] = 0
    world.run(10 * MINUTE)
    assert kinds(world) == [OPENED, OPENED]


def test_suites_with_other_labels_get_their_own_incident():
    world = World([suite_of(1), suite_of(1, name="other", labels={"team": "billing"})], 0)
    world.run(HOUR)
    assert [page.incident.labels for page in world.pages] == [{}, {"team": "billing"}]


@pytest.mark.parametrize("interval", [300, DAY])
def test_a_case_that_falls_much_later_is_not_masked(interval):
    world = World(suite_of(2, interval), [0, 1])
    world.run(2 * HOUR)
    world.bot.rates["suite", "case-1"] = 0
    world.run(interval + HOUR)
    assert [named(page) for page in world.pages] == [["case-0"], ["case-1"]]


def test_a_rare_suite_that_shows_the_same_fall_hours_later_joins_with_a_reminder():
    suites = [suite_of(1), suite_of(1, 6 * HOUR, name="rare")]
    world = settled(suites, runs=40)
    world.bot.rates = dict.fromkeys(world.bot.rates, 0)
    world.run(6 * HOUR)
    assert kinds(world) == [OPENED]
    assert (world.notices[-1].kind, len(world.notices[-1].incident.cases)) == (REMINDER, 2)


def test_an_incident_resolves_with_its_last_case():
    world = World(suite_of(2), 0)
    world.run(HOUR)
    world.bot.rates[FIRST] = 1
    world.run(HOUR)
    assert [case.case for case in world.bot_state.incidents[0].open_cases] == ["case-1"]
    world.bot.rates["suite", "case-1"] = 1
    world.run(HOUR)
    assert kinds(world) == [OPENED, RESOLVED]


@pytest.mark.parametrize("reason", [Reason.CONDITION, Reason.CONNECTION])
@pytest.mark.parametrize(
    ("interval", "lull", "notices"),
    [(300, 10, 2), (300, 20, 2), (300, 40, 4), (300, 60, 4), (60, 40, 4)],
)
def test_a_fault_that_comes_and_goes_is_one_incident(reason, interval, lull, notices):
    world = settled(suite_of(3, interval), runs=100)
    for _ in range(6):
        end_all(world, reason)
        world.run(10 * MINUTE)
        world.bot.ending = {}
        world.run(lull * MINUTE)
    world.run(2 * HOUR)
    assert len({notice.incident.id for notice in world.notices}) == 1
    assert kinds(world) == [OPENED, RESOLVED] * (notices // 2)


def test_state_from_an_older_version_opens():
    assert SUITE_STATE.validate_json('{"cases": {"a": {}}, "retired": 1}').cases["a"].reruns == 0
    assert BOT_STATE.validate_json("{}") == BotState()


def restart(world):
    world.bot_state = BOT_STATE.validate_json(orjson.dumps(world.bot_state))
    for name, state in world.states.items():
        world.states[name] = SUITE_STATE.validate_json(orjson.dumps(state))


def test_pending_reruns_follow_from_the_stored_state():
    world = World(suite_of(2), [0, 1])
    world.run(50)
    restart(world)
    pending = detector.follow_ups(world.bot_state, world.states["suite"], world.suites["suite"])
    assert pending.rerun == world.reruns["suite"]
    assert pending.rerun.cases == ("case-0",)
    assert pending.due_at > world.now


def random_faults(seed, between):
    random = Random(seed)
    suites = [
        suite_of(
            [WatchedCase(f"case-{i}", side_effects=random.random() < 0.2) for i in range(size)],
            random.choice([60, 300]),
            name=f"suite-{n}",
        )
        for n, size in enumerate(random.sample([1, 2, 4, 6], random.randint(1, 2)))
    ]
    world = World(suites, seed=seed, seconds=0.5, varied=True)
    keys = list(world.bot.rates)
    for _ in range(12):
        hit = random.sample(keys, random.randint(0, len(keys)))
        reason = random.choice([None, None, Reason.TIMEOUT, Reason.RATE_LIMITED])
        world.bot.ending = dict.fromkeys(hit, reason) if reason else {}
        rate = random.choice([0, 0.5, 0.9])
        world.bot.rates = {key: rate if key in hit else 1 for key in keys}
        world.run(random.choice([20, 200, 1000]))
        between(world)
    world.bot.ending, world.bot.rates = {}, dict.fromkeys(keys, 1)
    world.run(2 * DAY, until=lambda: not world.bot_state.incidents)
    return world


@pytest.mark.parametrize("seed", range(12))
def test_after_any_faults_every_page_resolves_and_restarts_change_nothing(seed):
    world = random_faults(seed, restart)
    assert world.notices == random_faults(seed, lambda world: None).notices
    world.run(2 * HOUR)
    for id in {notice.incident.id for notice in world.notices}:
        told = [n.kind for n in world.notices if n.incident.id == id and n.kind is not REMINDER]
        assert told == [OPENED, RESOLVED] * (len(told) // 2)
    for state in world.states.values():
        assert not any(case.suspect for case in standing.case_standings(state).values())
    assert not world.reruns


def test_an_outage_that_comes_and_goes_counts_its_good_plays_too():
    world = settled(suite_of(1), 20)
    suite = world.suites["suite"]
    for is_down in [True, True, False] * 20:
        world.bot.ending = {FIRST: Reason.HTTP_STATUS} if is_down else {}
        if not world.pages:
            world.play(suite, suite.by_name, Source.SCHEDULED, world.now + 300)
    [page] = world.pages
    assert 0 < page.incident.cases[0].present_rate < 0.5
