"""What is measured of the detector."""

from itertools import product
from statistics import fmean
from typing import NamedTuple

from monitor.detection.decisions import Source
from tests.benchmarks.detection.world import DAY, FLEET, HOUR, MONTH, START, World, suite_of

INTERVAL, HISTORY, CUT_OFF = 300, 576, 2016  # seconds, runs, runs
CHANGES = {
    "breaks": [0.0, *FLEET[1:]],
    "falls to 0.5": [0.5, *FLEET[1:]],
    "falls to 0.7": [0.7, *FLEET[1:]],
    "all x 0.95": [rate * 0.95 for rate in FLEET],
    "all x 0.97": [rate * 0.97 for rate in FLEET],
}


def world_of(rates, interval, seed, suite=None, split=1, **bot):
    names = ["suite"] if split == 1 else [f"suite-{i}" for i in range(split)]
    suites = [suite_of(len(rates) // split, interval, name, **suite or {}) for name in names]
    return World(suites, rates, seed, slots=4 if len(rates) <= 50 else 40, blips=True, **bot)


def healthy(rates, interval, days, installations, **more):
    """False pages for each installation and 30 days, and conversations for each scheduled one."""
    pages = scheduled = reruns = 0
    for seed in range(installations):
        world = world_of(rates, interval, seed, **more)
        world.run(days * DAY)
        pages += len(world.pages)
        scheduled += world.plays[Source.SCHEDULED]
        reruns += world.plays[Source.RERUN]
    return pages / installations / days * 30, 1 + reruns / scheduled


def pages_by_month(rates, interval, installations, **more):
    """Of a healthy bot, for each installation: in the first month, and in the second."""
    months = [0, 0]
    for seed in range(installations):
        world = world_of(rates, interval, seed, **more)
        world.run(2 * MONTH)
        for page in world.pages:
            months[page.at >= START + MONTH] += 1
    return [pages / installations for pages in months]


def names_any(world, cases):
    """Whether a page has named one of these cases."""
    return any(case.case in cases for page in world.pages for case in page.incident.cases)


def runs_to_page(world, rates, most_runs):
    """From a change just before the next run. None if no page names a changed case."""
    before, (suite,) = world.bot.rates, world.suites.values()
    world.bot.rates = dict(zip(before, rates, strict=True))
    changed = {key[1] for key in before if before[key] != world.bot.rates[key]}
    state = world.states[suite.name]
    runs = state.runs
    world.run(most_runs * suite.interval, until=lambda: names_any(world, changed))
    return state.runs - runs if names_any(world, changed) else None


def runs_to_resolve(world):
    """From a repair, an hour after the page."""
    (state,) = world.states.values()
    world.run(HOUR)
    world.bot.rates, runs = dict(zip(world.bot.rates, FLEET, strict=True)), state.runs
    world.run(CUT_OFF * INTERVAL, until=lambda: not world.bot_state.incidents)
    return state.runs - runs


class Delay(NamedTuple):
    """Means over the trials of one change."""

    runs: float
    minutes: float  # from a change at any moment between two runs
    runs_to_resolve: float  # over the first trial of each history


def delays(histories, trials_each, changes=CHANGES, **more):
    runs, minutes, resolving = ({name: [] for name in changes} for _ in range(3))
    for history in range(histories):
        warm = world_of(FLEET, INTERVAL, 1000 + history, **more)
        warm.run(HISTORY * INTERVAL)
        changed_at = START + (HISTORY - 0.5) * INTERVAL
        for trial, name in product(range(trials_each), changes):
            world = warm.fork(f"{history} {trial} {name}")
            runs[name].append(runs_to_page(world, CHANGES[name], CUT_OFF) or CUT_OFF)
            minutes[name].append((world.now - changed_at) / 60)
            if not trial:
                resolving[name].append(runs_to_resolve(world))
    return {c: Delay(fmean(runs[c]), fmean(minutes[c]), fmean(resolving[c])) for c in changes}


def days_to_catch_slide(rates, interval, seed, calibration=0):
    """The first case slides from 0.99 to 0.6 over 30 days, after two healthy ones."""
    world = world_of([0.99, *rates[1:]], interval, seed)
    (suite,), key = world.suites.values(), next(iter(world.bot.rates))
    for _ in range(calibration):
        world.play(suite, suite.by_name, Source.CALIBRATION, START - DAY)
    world.run(2 * DAY)
    world.notices, began = [], world.now
    while world.now < began + MONTH:
        world.bot.rates[key] = 0.99 - 0.39 * (world.now - began) / MONTH
        world.run(3600)
        if names_any(world, {key[1]}):
            return (world.now - began) / DAY
    return None
