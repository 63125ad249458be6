"""What is measured of the detector."""

from statistics import fmean

from monitor.detection.decisions import Source
from tests.benchmarks.detection.world import DAY, FLEET, MONTH, START, World, suite_of

INTERVAL, HISTORY, CUT_OFF = 300, 576, 2016  # seconds, runs, runs
CHANGES = {
    "breaks": [0.0, *FLEET[1:]],
    "falls to 0.5": [0.5, *FLEET[1:]],
    "falls to 0.7": [0.7, *FLEET[1:]],
    "all x 0.95": [rate * 0.95 for rate in FLEET],
    "all x 0.97": [rate * 0.97 for rate in FLEET],
}


def world_of(rates, interval, seed, suite=None, **bot):
    suite = suite_of(len(rates), interval, **suite or {})
    return World(suite, rates, seed, slots=4 if len(rates) <= 50 else 40, blips=True, **bot)


def healthy(rates, interval, days, installations, **more):
    """False pages for each installation and 30 days (or its whole life, if shorter), and cost."""
    pages = scheduled = reruns = 0
    for seed in range(installations):
        world = world_of(rates, interval, seed, **more)
        world.run(days * DAY)
        pages += len(world.pages)
        scheduled += world.plays[Source.SCHEDULED]
        reruns += world.plays[Source.RERUN]
    return pages / installations / max(days / 30, 1), 1 + reruns / scheduled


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


def mean_runs_to_page(histories, trials_each, changes=CHANGES, **more):
    runs = {name: [] for name in changes}
    for history in range(histories):
        warm = world_of(FLEET, INTERVAL, 1000 + history, **more)
        warm.run(HISTORY * INTERVAL)
        for trial in range(trials_each):
            for name in changes:
                world = warm.fork(f"{history} {trial} {name}")
                runs[name].append(runs_to_page(world, CHANGES[name], CUT_OFF) or CUT_OFF)
    return {name: fmean(each) for name, each in runs.items()}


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
