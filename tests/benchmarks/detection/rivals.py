"""The rules that other monitors use, on the same fleet, with the same blips or with none.

They have no state worth simulating play by play, so a history is just the runs in which each
case failed. A rule yields (run, case) for each page; the case is None for a page about the suite.
"""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from functools import partial
from math import ceil, log
from random import Random
from statistics import fmean

from tests.benchmarks.detection.measures import CHANGES, CUT_OFF, INTERVAL
from tests.benchmarks.detection.world import BLIP_EVERY, BLIP_SECONDS, FLEET, HOUR, MONTH

SECONDS, SLOTS = 3, 4
RUNS_AN_HOUR = HOUR // INTERVAL


@dataclass
class History:
    rates: list
    failures: list  # for each case, the runs in which it failed
    blips: list  # start times
    random: Random
    retries: int = 0

    def in_blip(self, at):
        index = bisect_left(self.blips, at)
        return index > 0 and at < self.blips[index - 1] + BLIP_SECONDS


def started_at(run, case):
    return run * INTERVAL + case * SECONDS / SLOTS


def history_of(rates, first_run, runs, random, with_blips):
    """The runs before run 0 are healthy."""
    halves = range(first_run * INTERVAL // BLIP_EVERY, runs * INTERVAL // BLIP_EVERY + 1)
    blips = [half * BLIP_EVERY + random.random() * (BLIP_EVERY - BLIP_SECONDS) for half in halves]
    blips = blips if with_blips else []
    failures = []
    for case, rate in enumerate(rates):
        failed = {run for run in range(first_run, 0) if random.random() >= FLEET[case]}
        run = -1
        while (run := run + 1 + (int(log(1 - random.random()) / log(rate)) if rate else 0)) < runs:
            failed.add(run)
        for blip in blips:
            run = int((blip + BLIP_SECONDS - started_at(0, case)) // INTERVAL)
            if blip <= started_at(run, case) and first_run <= run < runs:
                failed.add(run)
        failures.append(sorted(failed))
    return History(rates, failures, blips, random)


def any_failure(history):
    return ((run, None) for run in {run for runs in history.failures for run in runs})


def for_all_cases(k):
    return [k] * len(FLEET)


def for_each_case(more):
    """From its true rate: what keeps a case within its share of the budget, and `more`."""
    share = INTERVAL / MONTH / len(FLEET)
    return [ceil(log(share) / log(1 - rate)) + more for rate in FLEET]


def in_a_row(limits, k, history):
    for case, (runs, limit) in enumerate(zip(history.failures, limits(k), strict=True)):
        streak, previous = 0, None
        for run in runs:
            streak, previous = (streak + 1 if previous == run - 1 else 1), run
            if streak == limit:
                yield run, case


def immediate_tries(limits, k, history):
    for case, (runs, limit) in enumerate(zip(history.failures, limits(k), strict=True)):
        for run in runs:
            for attempt in range(1, limit):
                history.retries += 1
                passes = history.random.random() < history.rates[case]
                if passes and not history.in_blip(started_at(run, case) + attempt * SECONDS):
                    break
            else:
                yield run, case


def _over_an_hour(k, runs):
    """When the failures of the last hour come to k, having been fewer."""
    counts, quiet_from = Counter(runs), -RUNS_AN_HOUR
    for run in counts:
        if bisect_left(runs, run + 1) - bisect_left(runs, run - RUNS_AN_HOUR + 1) >= k:
            if run >= quiet_from:
                yield run
            quiet_from = run + RUNS_AN_HOUR


def suite_rate(k, history):
    failures = sorted(run for runs in history.failures for run in runs)
    return ((run, None) for run in _over_an_hour(k, failures))


def case_rate(k, history):
    for case, runs in enumerate(history.failures):
        yield from ((run, case) for run in _over_an_hour(k, runs))


def measure(months, trials, blips):
    """For each rule: its name, false pages in 30 days, cost, and mean runs to the page."""
    runs = months * MONTH // INTERVAL
    healthy = history_of(FLEET, 0, runs, Random(0), blips)

    def false_pages(rule):
        healthy.retries = 0
        return len({run for run, _ in rule(healthy)}) / months

    def tuned(family, settings):
        """The most sensitive setting within the budget, chosen with hindsight."""
        index = bisect_left(settings, True, key=lambda k: false_pages(partial(family, k)) <= 1)
        return settings[index], partial(family, settings[index])

    rules = {"any failure": any_failure, "3 failures in a row": partial(in_a_row, for_all_cases, 3)}
    for name, family, settings in (
        ("{} failures in a row (tuned)", partial(in_a_row, for_all_cases), range(1, 16)),
        ("{} immediate tries (tuned)", partial(immediate_tries, for_all_cases), range(1, 16)),
        ("failures in a row, tuned for each case", partial(in_a_row, for_each_case), range(-1, 9)),
        (
            "immediate tries, tuned for each case",
            partial(immediate_tries, for_each_case),
            range(-1, 9),
        ),
        ("{} failures of the suite in an hour (tuned)", suite_rate, range(1, 128)),
        ("{} failures of a case in an hour (tuned)", case_rate, range(1, RUNS_AN_HOUR + 1)),
    ):
        k, rule = tuned(family, settings)
        rules[name.format(k)] = rule
    delays = _mean_runs_to_page(rules, trials, blips)
    for name, rule in rules.items():
        yield name, false_pages(rule), 1 + healthy.retries / runs / len(FLEET), delays[name]


def _mean_runs_to_page(rules, trials, blips):
    delays = {name: {change: [] for change in CHANGES} for name in rules}
    for change, rates in CHANGES.items():
        changed = {None} | {case for case, rate in enumerate(rates) if rate != FLEET[case]}
        for trial in range(trials):
            random = Random(f"{change} {trial}")
            history = history_of(rates, -RUNS_AN_HOUR, CUT_OFF, random, blips)
            for name, rule in rules.items():
                pages = (run + 1 for run, case in rule(history) if run >= 0 and case in changed)
                delays[name][change].append(min(pages, default=CUT_OFF))
    return {name: {c: fmean(runs) for c, runs in each.items()} for name, each in delays.items()}
