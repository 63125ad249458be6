import pytest

from monitor.detection import detector
from monitor.records.incidents import IncidentKind, NoticeKind
from monitor.records.outcomes import Reason
from monitor.records.plays import TurnResult, Verdict
from tests.benchmarks.detection.world import HOUR, World, suite_of
from tests.detection.scenes import FIRST, kinds


@pytest.fixture
def world():
    """One judged case, which has been failing for an hour."""
    world = World(suite_of(1))
    world.judged, play = True, world.bot.play

    def play_judged(each):
        play(each)
        verdict = Verdict("judge", each.reason is Reason.OK, "polite", "", judged=world.judged)
        each.turns = [TurnResult(verdicts=[verdict])]

    world.bot.play = play_judged
    world.run(HOUR)
    world.bot.rates[FIRST] = 0
    world.run(HOUR)
    return world


def pending(world):
    return detector.follow_ups(
        world.bot_state, world.states["suite"], world.suites["suite"]
    ).rejudge


def answer(world, *answers):
    suite, still_good = (
        world.suites["suite"],
        dict(zip(pending(world).plays, answers, strict=False)),
    )
    state = world.states["suite"]
    world.take(
        suite, detector.observe_rejudged(world.bot_state, state, suite, still_good, world.now)
    )


def test_the_last_good_plays_are_judged_again_before_anyone_is_paged(world):
    assert not world.notices
    assert pending(world).plays == ("9", "10", "11")


@pytest.mark.parametrize("answers", [(True, True, True), (True, False, True), ()])
def test_a_steady_judge_or_nothing_to_compare_opens_a_regression(world, answers):
    answer(world, *answers)
    assert [page.incident.kind for page in world.pages] == [IncidentKind.REGRESSION]
    assert not pending(world)


def test_a_judge_that_now_rejects_good_plays_is_a_blind_spot(world):
    answer(world, False, False, True)
    world.run(HOUR)
    (page,) = world.pages
    assert page.incident.kind is IncidentKind.BLIND
    assert "judge has drifted" in page.incident.cause


def test_a_drifted_judge_does_not_hide_a_failure_that_needs_no_judge(world):
    answer(world, False, False, False)
    world.judged = False
    world.run(HOUR)
    assert [incident.kind for incident in world.bot_state.incidents] == [IncidentKind.REGRESSION]


def test_a_stray_failure_that_needs_no_judge_leaves_the_blame_with_the_judge(world):
    answer(world, False, False, False)
    for judged in (False, True):
        world.judged = judged
        world.run(300)
    assert [page.incident.kind for page in world.pages] == [IncidentKind.BLIND]


def test_a_judge_that_cannot_answer_is_asked_again_later_and_opens_no_regression(world):
    answer(world, None, None, None)
    assert not world.notices
    assert pending(world).not_before > world.now
    answer(world, None, None, None)
    answer(world, None, None, None)
    assert [incident.kind for incident in world.bot_state.incidents] == [IncidentKind.BLIND]
    answer(world, True, True, True)
    assert [incident.kind for incident in world.bot_state.incidents] == [IncidentKind.REGRESSION]


def test_a_fault_that_ends_before_the_judge_answers_is_dropped(world):
    world.bot.rates[FIRST] = 1
    world.run(HOUR)
    assert not pending(world)
    assert NoticeKind.OPENED not in kinds(world)
