import pytest

from monitor.detection import standing
from tests.benchmarks.detection.world import DAY, HOUR, MINUTE, World, suite_of
from tests.detection.scenes import FIRST, named, settled

RATES = [1] + [0.9] * 9


@pytest.mark.parametrize(
    ("stated", "bot"), [(600, {}), (0, {"cached_seconds": 0.1})], ids=["stated", "quick copies"]
)
def test_cached_failures_page_nobody_but_a_break_does(stated, bot):
    world = World(suite_of(10, cache_lifetime=stated), RATES, cache_for=600, **bot)
    world.run(DAY)
    assert not world.notices
    world.bot.rates[FIRST] = 0
    world.run(90 * MINUTE)
    assert [named(page) for page in world.pages] == [["case-0"]]


@pytest.mark.parametrize("varied", [True, False])
def test_a_cache_is_noticed_from_how_long_answers_last(varied):
    world = settled(suite_of(10), runs=48, rates=RATES, cache_for=600, varied=varied)
    assert 600 <= standing.noticed_cache_lifetime(world.states["suite"]) <= 900
    world.notices = []
    world.run(DAY)
    assert not world.pages


@pytest.mark.parametrize("varied", [True, False])
def test_a_flaky_bot_is_not_taken_for_a_cache(varied):
    world = settled(suite_of(10), runs=100, rates=0.75, varied=varied)
    assert standing.noticed_cache_lifetime(world.states["suite"]) is None


def test_a_scripted_bot_that_breaks_again_and_again_is_not_taken_for_a_cache():
    world = settled(suite_of(3), runs=20)
    for _ in range(5):
        world.bot.rates = dict.fromkeys(world.bot.rates, 0)
        world.run(20 * MINUTE)
        world.bot.rates = dict.fromkeys(world.bot.rates, 1)
        world.run(2 * HOUR)
    assert standing.noticed_cache_lifetime(world.states["suite"]) is None
