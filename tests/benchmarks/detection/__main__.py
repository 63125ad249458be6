"""Prints the tables of docs/detection.md: python -m tests.benchmarks.detection [--quick]"""

import argparse
import sys
from operator import le
from statistics import median

from tests.benchmarks.detection import measures, rivals
from tests.benchmarks.detection.measures import CHANGES, INTERVAL
from tests.benchmarks.detection.world import DAY, FLEET, HOUR

MOST_RUNS = 1.1, 3, 6, 3.5, 6.3  # for each of the changes
FIVE = [0.998, 0.998, 0.97, 0.9, 0.75]
CACHE = {"cache_for": 600}
# Name, pass rates, seconds between runs, days, installations, and what else is special.
OTHER_FLEETS = [
    ("1 case at 0.998", [0.998], INTERVAL, 30, 12, {}),
    ("1 case at 0.75", [0.75], INTERVAL, 30, 12, {}),
    ("5 cases", FIVE, INTERVAL, 30, 12, {}),
    ("5 cases, every second", FIVE, 1, 1, 6, {"seconds": 0.05}),
    ("500 cases", FLEET * 10, INTERVAL, 30, 1, {}),
    ("20 cases from 0.6 to 0.98", [0.6 + i / 50 for i in range(20)], INTERVAL, 30, 3, {}),
    ("50 cases in 10 suites", FLEET, INTERVAL, 30, 3, {"split": 10}),
    ("5 cases, no reruns", FIVE, INTERVAL, 30, 12, {"suite": {"settings": {"rerun": False}}}),
    ("5 cases, hourly", FIVE, HOUR, 30, 60, {}),
    ("50 cases, hourly", FLEET, HOUR, 30, 24, {}),
    ("1 case at 0.75, daily", [0.75], DAY, 30, 1000, {}),
    ("50 cases, daily", FLEET, DAY, 30, 200, {}),
    ("500 cases, daily", FLEET * 10, DAY, 30, 24, {}),
    ("first day, 1 case at 0.75", [0.75], INTERVAL, 1, 600, {}),
    ("first day, 50 cases", FLEET, INTERVAL, 1, 120, {}),
    ("first day, 500 cases at 0.75", [0.75] * 500, INTERVAL, 1, 4, {}),
    ("1% transport errors, 1 case", [0.998], INTERVAL, 30, 12, {"error_rate": 0.01}),
    ("1% transport errors, 50 cases", FLEET, INTERVAL, 30, 3, {"error_rate": 0.01}),
    ("cache, stated", FLEET, INTERVAL, 30, 3, CACHE | {"suite": {"cache_lifetime": 600}}),
    ("cache, not stated", FLEET, INTERVAL, 30, 3, CACHE | {"cached_seconds": 0.1}),
    ("cache, not stated, 1 case", [0.9], INTERVAL, 30, 12, CACHE | {"cached_seconds": 0.1}),
    ("cache, not stated, hourly", FLEET, HOUR, 30, 12, CACHE | {"cached_seconds": 0.1}),
]
SLOW_CACHES = [
    ("50 cases, varied wording", FLEET, INTERVAL, 3, {"varied": True}),
    ("50 cases, fixed wording", FLEET, INTERVAL, 3, {}),
    ("50 cases, fixed wording, hourly", FLEET, HOUR, 10, {}),
    ("1 case at 0.9, varied wording", [0.9], INTERVAL, 10, {"varied": True}),
    ("1 case at 0.9, fixed wording", [0.9], INTERVAL, 10, {}),
]


def row(*cells):
    print("|", " | ".join(f"{c:,.2f}" if isinstance(c, float) else str(c) for c in cells), "|")
    sys.stdout.flush()


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def reference(share):
    heading("Rule", "False pages in 30 days", "Conversations", *CHANGES)
    pages, cost = measures.healthy(FLEET, INTERVAL, 120 // share, 6 // share or 1)
    delays = measures.delays(histories=100 // share, trials_each=10)
    runs, minutes, resolving = zip(*delays.values(), strict=True)
    row("botcanary", pages, cost, *runs)
    row("minutes to the page", "", "", *minutes)
    row("runs from the repair to the resolution", "", "", *resolving)
    return pages <= 1 and cost <= 1.15 and all(map(le, runs, MOST_RUNS))


def other_rules(share):
    for blips, title in ((True, "Rule"), (False, "Rule, without blips")):
        heading(title, "False pages in 30 days", "Conversations", *CHANGES)
        for name, pages, cost, runs in rivals.measure(24 // share, 1000 // share, blips):
            row(name, pages, cost, *runs.values())
    return True


def fleets(share):
    heading("Fleet", "Installations x days", "False pages in 30 days", "Conversations")
    worst = 0
    for name, rates, interval, days, installations, more in OTHER_FLEETS:
        if installations < share and days > 1:
            days = max(days // share, 1)
        installations = installations // share or 1
        pages, cost = measures.healthy(rates, interval, days, installations, **more)
        row(name, f"{installations} x {days}", pages, cost)
        worst = max(worst, pages)
    return worst <= 1


def slow_caches(share):
    heading("A cache as slow as the bot, not stated", "First month", "Second month")
    for name, rates, interval, installations, more in SLOW_CACHES:
        installations = installations // share or 1
        row(name, *measures.pages_by_month(rates, interval, installations, **CACHE, **more))
    return True


def wandering(share):
    heading("Pass rates dip by 2% each day", "False pages in 30 days", "all x 0.95", "all x 0.97")
    for tolerance in (0.0, 0.01):
        suite = {"settings": {"tolerance": tolerance}}
        pages, _ = measures.healthy(FLEET, INTERVAL, 30, 3 // share or 1, suite=suite, dip=0.02)
        drops = ["all x 0.95", "all x 0.97"]
        delays = measures.delays(20 // share, 10, drops, suite=suite)
        row(f"`tolerance: {tolerance:g}`", pages, *(each.runs for each in delays.values()))
    return True


def slow_faults(share):
    heading("Fault", "Caught", "Median", "Slowest")
    missed = False
    for name, rates, interval, trials, calibration in (
        ("slide, alone, every 5 minutes", [0.99], INTERVAL, 20, 0),
        ("slide, among 50, every 5 minutes", FLEET, INTERVAL, 10, 0),
        ("slide, alone, hourly", [0.99], HOUR, 100, 0),
        ("slide, among 50, hourly", FLEET, HOUR, 50, 0),
        ("slide, among 50, daily", FLEET, DAY, 100, 0),
        ("slide, among 50, daily, after 300 calibration plays", FLEET, DAY, 50, 300),
    ):
        seeds = range(trials // share or 1)
        days = [measures.days_to_catch_slide(rates, interval, s, calibration) for s in seeds]
        _caught(name, days, "days")
        missed |= interval <= HOUR and None in days
    for name, interval in (("every 5 minutes", INTERVAL), ("hourly", HOUR), ("daily", DAY)):
        worlds = (measures.world_of(FLEET, interval, seed) for seed in range(200 // share))
        runs = [measures.runs_to_page(world, CHANGES["breaks"], 10) for world in worlds]
        _caught(f"broken from its first play, among 50, {name}", runs, "runs")
        missed |= None in runs
    return not missed


def _caught(name, trials, unit):
    caught = [each for each in trials if each is not None]
    times = [f"{f(caught):.0f} {unit}" if caught else "" for f in (median, max)]
    row(name, f"{len(caught)} of {len(trials)}", *times)


def main():
    parts = {"reference": reference, "rivals": other_rules, "fleets": fleets}
    parts |= {"slow": slow_faults, "caches": slow_caches, "wandering": wandering}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument(
        "--quick", action="store_true", help="a tenth of the trials, and no verdict"
    )
    options = parser.parse_args()
    chosen = [options.only] if options.only else list(parts)
    missed = [name for name in chosen if not parts[name](10 if options.quick else 1)]
    if missed and not options.quick:
        sys.exit(f"\nTargets missed in: {', '.join(missed)}")


if __name__ == "__main__":
    main()
