"""One daemon with 5,000 cases a minute: `python -m tests.benchmarks.scale`.

They are three-turn cases in 200 suites, against a bot that takes 200 ms. /metrics is scraped
every 15 s, and the overview page is viewed in between.
"""

import argparse
import time
from contextlib import closing
from statistics import fmean, median, quantiles

from sqlalchemy import select

from monitor.records.plays import Play
from monitor.store import tables
from monitor.store.codec import decode
from monitor.store.store import Store
from tests.benchmarks.fleet import cpu_seconds, fleet, mebibytes, quietly, total

SETTLING_SECONDS = 60
VISITS = {"/metrics": "a scrape", "/": "a page view"}


def turns(storage, since):
    """Each turn's start and latency, as the daemon measured them."""
    with closing(Store(str(storage))) as store, store.reading() as db:
        query = select(tables.plays.c.body).where(tables.plays.c.started_at > since)
        for body in db.scalars(query):
            play = decode(Play, body)
            at = play.started_at
            for reply in play.replies():
                yield at, reply.latency
                at += reply.latency


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=3)
    minutes = parser.parse_args(arguments).minutes
    with fleet(delay=0.2) as installation:
        installation.write(5000, "1m")
        spans = {path: [] for path in VISITS}
        with quietly(installation.serve()) as daemon:
            time.sleep(SETTLING_SECONDS)
            started, cpu_before = time.time(), cpu_seconds(daemon)
            for n in range(minutes * 8):
                path, asked = list(VISITS)[n % 2], time.time()
                daemon.get(path).raise_for_status()
                spans[path].append((asked, time.time()))
                time.sleep(max(0, started + (n + 1) * 7.5 - time.time()))
            load = (cpu_seconds(daemon) - cpu_before) / (time.time() - started)
            metrics, peak = daemon.get("/metrics").text, mebibytes(daemon, "VmHWM")
        measured = list(turns(installation.folder / "botcanary.db", started))

    print("| Figure | Measured |\n|---|---|")
    for name in ("suite_runs_total", "suite_skipped_runs_total", "suite_failures_total"):
        print(f"| {name} | {total(metrics, name):,.0f} |")
    print(f"| CPU | {load:.0%} of one core |\n| Peak memory | {peak:.0f} MiB |")
    groups = {"otherwise": dict(measured)}
    for path, visit in VISITS.items():
        took = [(end - start) * 1000 for start, end in spans[path]]
        print(f"| Time for {visit} | median {median(took):.0f} ms, at most {max(took):.0f} ms |")
        during = [at for at, t in measured if any(at < b and a < at + t for a, b in spans[path])]
        groups[f"during {visit}"] = {at: groups["otherwise"].pop(at) for at in during}
    for name, group in groups.items():
        mean, p95 = fmean(group.values()) * 1000, quantiles(group.values(), n=20)[-1] * 1000
        print(f"| Latency {name} | mean {mean:.0f} ms, p95 {p95:.0f} ms, {len(group):,} turns |")


if __name__ == "__main__":
    main()
