"""A small sample of the benchmark. The limits are its targets, with room for so few trials."""

from tests.benchmarks.detection import measures
from tests.benchmarks.detection.measures import INTERVAL
from tests.benchmarks.detection.world import FLEET


def test_a_healthy_fleet_with_blips_pages_nobody_and_costs_few_reruns():
    pages, conversations = measures.healthy(FLEET, INTERVAL, days=4, installations=1)
    assert pages == 0
    assert conversations <= 1.15


def test_each_kind_of_fall_pages_within_a_few_runs():
    most = {"breaks": 1.1, "falls to 0.5": 3.5, "falls to 0.7": 7, "all x 0.95": 3.5}
    most["all x 0.97"] = 7.5
    delays = measures.delays(histories=2, trials_each=15)
    assert {name: each.runs for name, each in delays.items() if each.runs > most[name]} == {}
