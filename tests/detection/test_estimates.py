import pytest

from monitor.detection.decisions import Source
from monitor.detection.estimates import estimate
from monitor.detection.watched import Installation, WatchedCase
from monitor.records.outcomes import Reason
from monitor.watch.timetable import timetable
from tests.benchmarks.detection.world import DAY, HOUR, World, suite_of
from tests.detection.scenes import FIRST, settled


def alone(suite):
    return estimate(suite, Installation.of([suite]))


def seconds_to_page(suite, runs, errors):
    """From a break just after a run."""
    world = settled(suite, runs, seconds=0)
    broke_at = world.now - suite.interval
    if errors:
        world.bot.ending[FIRST] = Reason.TIMEOUT
    world.bot.rates[FIRST] = 0
    world.run(100 * suite.interval + DAY, until=lambda: world.pages)
    return world.pages[0].at - broke_at


@pytest.mark.parametrize("interval", [7, 300, DAY])
@pytest.mark.parametrize(
    "more",
    [
        {},
        {"settings": {"rerun": False}},
        {"settings": {"max_reruns": 1}},
        {"cache_lifetime": 500},
        {"cache_lifetime": 500, "settings": {"rerun": False}},
    ],
    ids=str,
)
def test_a_break_pages_no_later_than_promised_and_not_much_sooner(interval, more):
    suite = suite_of(3, interval, **more)
    promised = alone(suite)
    # Behind a cache, only one play in each lifetime is learned.
    plays = -(-suite.cache_lifetime // interval) or 1
    for ages, most in (
        ((0, 1, 3, 10, 40), promised.seconds_to_page_while_new),
        ((100, 250), promised.seconds_to_page),
    ):
        if plays * max(ages) > 500:
            continue
        taken = max(seconds_to_page(suite, plays * age, e) for age in ages for e in (False, True))
        assert 0.7 * most <= taken <= most + 0.1


def test_a_bot_that_keeps_a_suspicion_alive_gets_no_more_plays_than_promised():
    suite = suite_of(3, HOUR, settings={"max_reruns": 2}, cache_lifetime=DAY)
    world = World(suite, error_rate=0.3)
    world.run(DAY)
    promised = alone(suite)
    assert world.plays[Source.SCHEDULED] == promised.scheduled_plays_per_day == 72
    assert 72 < sum(world.plays.values()) <= promised.most_plays_per_day == 216


def test_office_hours_count_by_their_busiest_day_and_their_longest_gap():
    times = timetable("*/5 8-17 * * 1-5", "UTC", ("bot", "suite"))
    promised = alone(suite_of(2, times.mean_interval, cron_gaps=times.gaps))
    assert promised.scheduled_plays_per_day == 2 * 120
    assert promised.seconds_to_page == 2 * DAY + 14 * HOUR + 300 + 60


def test_a_critical_case_pages_with_its_next_run():
    assert alone(suite_of([WatchedCase("leak", critical=True)])).seconds_to_page == 300
