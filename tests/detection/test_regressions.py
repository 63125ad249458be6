from random import Random

import pytest

from monitor.detection import detector, standing
from monitor.detection.acceptance import NotAcceptable
from monitor.detection.decisions import Source
from monitor.detection.watched import WatchedCase
from monitor.records.incidents import IncidentKind, NoticeKind, Resolution, Severity
from monitor.records.outcomes import Reason
from monitor.records.plays import Play
from tests.benchmarks.detection.measures import days_to_catch_slide
from tests.benchmarks.detection.world import DAY, HOUR, MINUTE, World, suite_of
from tests.detection.scenes import FIRST, accept, kinds, named, settled, standing_of

OPENED, REMINDER, RESOLVED = NoticeKind


def test_one_dead_case_among_fifty_is_named_within_one_run():
    world = settled(suite_of(50), runs=30)
    world.bot.rates[FIRST] = 0
    world.run(5 * MINUTE)
    (page,) = world.pages
    (case,) = page.incident.cases
    assert (case.case, case.usual_rate, case.present_rate) == ("case-0", 1, 0)
    assert int(case.last_good_play) < int(case.first_bad_play)
    assert {case.last_good_play, case.first_bad_play} <= standing.plays_to_keep(
        world.states["suite"]
    )


@pytest.mark.parametrize("interval", [1, 300, DAY])
@pytest.mark.parametrize("cases", [1, 50])
def test_a_case_broken_from_its_first_play_pages(interval, cases):
    world = World(suite_of(cases, interval), [0] + [1] * (cases - 1), seconds=0.01)
    world.run(90)
    assert [named(page) for page in world.pages] == [["case-0"]]
    assert world.pages[0].incident.cases[0].usual_rate is None


def test_a_break_among_five_thousand_cases_pages_in_the_first_run():
    world = World(suite_of(5000, DAY), [0] + [1] * 4999, slots=100)
    world.run(HOUR)
    assert [named(page) for page in world.pages] == [["case-0"]]


def test_a_lone_failure_pages_nobody_and_leaves_no_suspicion():
    world = settled(suite_of(1), runs=100)
    world.bot.rates[FIRST] = 0
    world.run(HOUR, until=lambda: world.reruns)
    world.bot.rates[FIRST] = 1
    world.run(HOUR)
    assert not world.notices
    assert not standing_of(world).suspect
    assert not standing_of(world).flaky


@pytest.mark.parametrize("reason", [Reason.CONDITION, Reason.CONNECTION])
@pytest.mark.parametrize("interval", [1, 300])
def test_a_blip_shorter_than_confirm_for_pages_nobody_and_is_not_learned(reason, interval):
    world = settled(suite_of(5, interval), runs=100, seconds=0.1)
    world.bot.ending = dict.fromkeys(world.bot.rates, reason)
    world.run(55)
    world.bot.ending = {}
    world.run(2 * MINUTE + 10 * interval)
    assert not world.notices
    assert standing.suite_baseline(world.states["suite"]) == 1
    assert not standing_of(world).suspect


@pytest.mark.parametrize("rerun", [True, False])
@pytest.mark.parametrize("interval", [1, 300])
def test_fail_pass_pass_repeating_is_one_incident_that_stays_open(rerun, interval):
    settings = {"rerun": rerun, "confirm_for": 2 if interval == 1 else 60}
    world = settled(suite_of(1, interval, settings=settings), runs=100, seconds=0.01)
    for play in range(300):
        world.bot.rates[FIRST] = float(play % 3 > 0)
        before = sum(world.plays.values())
        world.run(DAY, until=lambda before=before: sum(world.plays.values()) > before)
    assert kinds(world) == [OPENED]


def test_a_flaky_case_is_listed_and_pages_only_once_it_gets_worse():
    world = settled(suite_of(1), runs=500, rates=0.93)
    assert not world.notices
    assert standing_of(world).flaky
    usual = standing_of(world).baseline_rate
    world.bot.rates[FIRST] = 0.5
    world.run(2 * DAY)
    assert kinds(world) == [OPENED]
    (case,) = world.bot_state.incidents[0].cases
    assert case.usual_rate == pytest.approx(usual, abs=0.01)
    assert case.present_rate == pytest.approx(0.5, abs=0.07)


def test_a_slow_slide_is_not_learned():
    assert days_to_catch_slide([0.99], HOUR, seed=1) < 30


def test_a_small_drop_over_a_whole_suite_is_one_incident_that_resolves():
    world = settled(suite_of(30), runs=200)
    world.bot.rates = dict.fromkeys(world.bot.rates, 0.93)
    world.run(8 * HOUR)
    assert kinds(world) == [OPENED]
    world.bot.rates = dict.fromkeys(world.bot.rates, 1)
    world.run(2 * HOUR)
    assert kinds(world) == [OPENED, RESOLVED]
    assert standing.suite_baseline(world.states["suite"]) == 1


def test_a_tolerated_dip_pages_nobody():
    world = settled(suite_of(30, settings={"tolerance": 0.07}), runs=200)
    world.bot.rates = dict.fromkeys(world.bot.rates, 0.93)
    world.run(8 * HOUR)
    assert not world.notices


def test_a_rate_below_the_minimum_never_becomes_normal():
    strict = World(suite_of([WatchedCase("case-0", min_pass_rate=0.95)]), 0.7)
    lenient = World(suite_of(1), 0.7)
    strict.run(DAY)
    lenient.run(DAY)
    assert (kinds(strict), kinds(lenient)) == ([OPENED], [])


@pytest.mark.parametrize("side_effects", [False, True])
@pytest.mark.parametrize(("interval", "confirm_for"), [(1, 2), (2, 3)])
def test_a_demo_pages_and_resolves_within_seconds(interval, confirm_for, side_effects):
    cases = [WatchedCase(f"case-{i}", side_effects=side_effects) for i in range(12)]
    suite = suite_of(cases, interval, settings={"confirm_for": confirm_for})
    world = settled(suite, runs=5, seconds=0.05)
    world.bot.rates[FIRST] = 0
    world.run(15 * interval if side_effects else 6)
    assert kinds(world) == [OPENED]
    world.bot.rates[FIRST] = 1
    world.run(13)
    assert kinds(world) == [OPENED, RESOLVED]


def test_a_case_with_side_effects_is_never_rerun():
    world = settled(suite_of([WatchedCase("case-0", side_effects=True)]), runs=100)
    world.bot.rates[FIRST] = 0
    world.run(HOUR)
    assert kinds(world) == [OPENED]
    assert not world.plays[Source.RERUN]


def test_reruns_are_capped_and_stop_once_the_incident_is_open():
    world = World(suite_of(1, settings={"max_reruns": 2}), 0)
    world.run(4 * MINUTE)
    assert world.plays[Source.RERUN] == 2
    world.run(HOUR, until=lambda: world.pages)
    reruns = world.plays[Source.RERUN]
    world.run(HOUR)
    assert world.pages
    assert world.plays[Source.RERUN] == reruns


def test_a_critical_failure_pages_at_once_and_stays_until_accepted():
    world = settled(suite_of([WatchedCase("case-0", critical=True)]), runs=3)
    world.bot.rates[FIRST] = 0
    world.run(MINUTE)
    assert world.pages[0].incident.severity is Severity.CRITICAL
    world.bot.rates[FIRST] = 1
    world.run(DAY)
    assert kinds(world) == [OPENED]
    accept(world, "case-0")
    assert world.notices[-1].incident.resolution is Resolution.ACCEPTED
    world.bot.rates[FIRST] = 0
    world.run(6 * MINUTE)
    assert len({page.incident.id for page in world.pages}) == 2


def test_an_accepted_level_is_normal_even_below_the_minimum_but_a_break_still_pages():
    world = settled(suite_of(1), runs=100)
    world.bot.rates[FIRST] = 0.4
    world.run(DAY)
    accept(world, "case-0")
    world.run(3 * DAY)
    assert kinds(world) == [OPENED, RESOLVED]
    assert standing_of(world).baseline_rate == pytest.approx(0.4, abs=0.07)
    world.bot.rates[FIRST] = 0
    world.run(HOUR)
    assert kinds(world) == [OPENED, RESOLVED, OPENED]


@pytest.mark.parametrize(
    ("case", "why"),
    [
        ("case-0", "0% cannot be normal"),
        ("case-1", "nothing to accept"),
        ("csae-0", "did you mean"),
    ],
)
def test_what_cannot_be_accepted_is_refused_with_the_reason(case, why):
    world = World(suite_of(2), [0, 1])
    world.run(HOUR)
    with pytest.raises(NotAcceptable, match=why):
        accept(world, case)
    assert world.bot_state.incidents


def test_an_edited_case_relearns_but_stays_in_its_incident_until_it_passes():
    world = settled(suite_of(1), runs=100)
    world.bot.rates[FIRST] = 0
    world.run(HOUR)
    world.configure([suite_of([WatchedCase("case-0", fingerprint="edited")])])
    world.run(HOUR)
    assert kinds(world) == [OPENED]
    assert standing_of(world).baseline_rate is None
    world.bot.rates[FIRST] = 1
    world.run(HOUR)
    assert kinds(world) == [OPENED, RESOLVED]


@pytest.mark.parametrize("left", [[], [suite_of([WatchedCase("case-1")])]])
def test_an_incident_closes_as_removed_with_its_case_or_suite(left):
    world = World(suite_of(2), [0, 1])
    world.run(HOUR)
    (notice,) = detector.reconcile(world.bot_state, left, world.now).notices
    assert (notice.kind, notice.incident.resolution) == (RESOLVED, Resolution.REMOVED)
    assert not world.bot_state.incidents


def test_a_removed_case_does_not_come_back_when_another_is_accepted():
    kept = WatchedCase("case-1", critical=True)
    world = World(suite_of([WatchedCase("case-0"), kept]), 0)
    world.run(HOUR)
    world.configure([suite_of([kept])])
    detector.reconcile(world.bot_state, world.suites.values(), world.now)
    accept(world, "case-1")
    assert not world.bot_state.incidents


def test_inconclusive_plays_do_not_close_a_regression_but_open_a_blind_spot():
    world = World(suite_of(1), 0)
    world.run(HOUR)
    world.bot.ending[FIRST] = Reason.JUDGE
    world.run(HOUR)
    regression, blind = world.bot_state.incidents
    assert (regression.kind, blind.kind) == (IncidentKind.REGRESSION, IncidentKind.BLIND)
    assert (blind.severity, blind.cause) == (Severity.WARNING, Reason.JUDGE.meaning)
    world.bot.ending = {}
    world.run(HOUR)
    assert world.bot_state.incidents == [regression]


def test_an_open_incident_is_recalled_every_few_hours():
    world = World(suite_of(1), 0)
    world.run(9 * HOUR)
    assert [notice.kind for notice in world.notices] == [OPENED, REMINDER, REMINDER]


def test_calibration_gives_a_baseline_and_is_no_evidence():
    suite = suite_of(2, DAY)
    world = World(suite, [0.8, 0])
    for _ in range(300):
        world.play(suite, suite.by_name, Source.CALIBRATION, world.now)
    assert not world.notices
    assert standing_of(world).baseline_rate == pytest.approx(0.8, abs=0.06)
    world.run(HOUR)
    assert [named(page) for page in world.pages] == [["case-1"]]


def test_accepting_a_drop_over_a_whole_suite_covers_the_cases_that_it_did_not_name():
    world = settled(suite_of(30), runs=200)
    world.bot.rates = dict.fromkeys(world.bot.rates, 0.93)
    world.run(2 * HOUR)
    accept(world, *(case.case for case in world.bot_state.incidents[0].open_cases))
    world.run(12 * HOUR)
    assert kinds(world) == [OPENED, RESOLVED]


def test_a_suspicion_raised_while_the_clock_was_a_year_ahead_is_still_confirmed():
    world = settled(suite_of(1), runs=100)
    suite, due = world.suites["suite"], world.due["suite"]
    world.bot.rates[FIRST] = 0
    for _ in range(3):
        world.play(suite, ["case-0"], Source.SCHEDULED, due + 365 * DAY)
    for run in range(4):
        at = due + run * suite.interval
        play = Play(f"late-{run}", "bot", "suite", "case-0", "", at, reason=Reason.CONDITION)
        states = world.bot_state, world.states["suite"]
        world.take(
            suite,
            detector.observe(*states, suite, world.installation, [play], Source.SCHEDULED, at),
        )
    assert kinds(world) == [OPENED]


def test_lone_failures_are_learned_even_by_a_case_that_never_failed_before():
    world = settled(suite_of(1, HOUR), runs=290)
    for _ in range(3):
        world.bot.rates[FIRST] = 0
        world.run(HOUR, until=lambda: world.reruns)
        world.bot.rates[FIRST] = 1
        world.run(DAY)
    assert not world.notices
    assert standing_of(world).baseline_rate == pytest.approx(0.99, abs=0.005)


def test_a_critical_failure_pages_during_calibration_too():
    suite = suite_of([WatchedCase("case-0", critical=True)])
    world = World(suite, 0)
    world.play(suite, suite.by_name, Source.CALIBRATION, world.now)
    assert [page.incident.severity for page in world.pages] == [Severity.CRITICAL]


def test_nobody_is_reminded_of_a_case_that_is_passing_again():
    world = World(suite_of(1, DAY), 0)
    world.run(HOUR)
    world.bot.rates[FIRST] = 1
    world.run(2 * DAY)
    assert [notice.kind for notice in world.notices] == [OPENED, RESOLVED]


def test_a_judge_that_hiccups_is_no_blind_spot_until_it_stays_away():
    world, random = World(suite_of(10)), Random(1)
    for _ in range(500):
        world.bot.ending = {key: Reason.JUDGE for key in world.bot.rates if random.random() < 0.1}
        world.run(5 * MINUTE)
    assert not world.notices
    world.bot.ending = dict.fromkeys(world.bot.rates, Reason.JUDGE)
    world.run(HOUR)
    assert [page.incident.kind for page in world.pages] == [IncidentKind.BLIND]
