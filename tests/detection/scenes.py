"""Shorthand for the detector's tests."""

from monitor.detection import detector, standing
from monitor.records.incidents import NoticeKind
from tests.benchmarks.detection.world import World

FIRST = ("suite", "case-0")


def settled(suites, runs, **more):
    """A world with some healthy history, just before its next run."""
    world = World(suites, **more)
    world.run(runs * min(suite.interval for suite in world.suites.values()))
    return world


def kinds(world):
    return [notice.kind for notice in world.notices if notice.kind is not NoticeKind.REMINDER]


def named(notice):
    return sorted(case.case for case in notice.incident.cases)


def standing_of(world):
    return standing.case_standings(world.states["suite"])["case-0"]


def accept(world, *cases):
    suite, state = world.suites["suite"], world.states["suite"]
    world.take(suite, detector.accept(world.bot_state, state, suite, cases, world.now))
