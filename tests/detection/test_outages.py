from random import Random

import pytest

from monitor.detection.decisions import Source
from monitor.detection.watched import WatchedCase
from monitor.records.outcomes import Reason
from tests.benchmarks.detection.world import DAY, HOUR, START, World, suite_of
from tests.detection.scenes import kinds, settled


def any_installation(random):
    def any_suite(name):
        share = random.choice([0, 0, 0, 0.3, 1])
        cases = [
            WatchedCase(f"case-{i}", side_effects=random.random() < share)
            for i in range(random.choice([1, 1, 2, 3, 5, 20]))
        ]
        interval = random.choice([60, 300, 300, 900, HOUR, DAY])
        return suite_of(cases, interval, name, {"rerun": random.random() > 0.1})

    suites = [any_suite(f"suite-{i}") for i in range(random.choice([1, 2, 2, 3, 5]))]
    world = World(suites, seconds=random.choice([0.1, 3]))
    for suite in suites:
        world.due[suite.name] = START + random.random() * min(
            suite.interval, random.choice([9, DAY])
        )
    return world


def go_down_and_come_back(seed):
    random = Random(seed)
    world = any_installation(random)
    interval = min(suite.interval for suite in world.suites.values())
    world.run(random.choice([0, 3, 30]) * interval)
    # Often in the middle of a run.
    start = max(min(world.due.values()), world.now) + random.random() * random.choice([3, interval])
    world.bot.down = start, start + 25 * interval
    world.run(start - world.now + 50 * interval)
    return world


@pytest.mark.parametrize("seed", range(40))
def test_a_bot_that_is_down_is_one_outage_however_its_suites_are_scheduled(seed):
    world = go_down_and_come_back(seed)
    assert kinds(world) == ["opened", "resolved"]
    assert world.pages[0].incident.kind == "outage"


@pytest.mark.parametrize(("erring", "other", "kind"), [(5, 20, "regression"), (20, 5, "outage")])
def test_one_suite_that_errs_is_an_outage_only_if_it_holds_most_cases(erring, other, kind):
    world = settled([suite_of(erring), suite_of(other, DAY, name="daily")], runs=200)
    world.bot.ending = {key: Reason.CONNECTION for key in world.bot.rates if key[0] == "suite"}
    world.run(120)
    assert [page.incident.kind for page in world.pages] == [kind]
    assert world.plays[Source.RERUN] <= 15
