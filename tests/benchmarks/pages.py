"""Each view with 1,000 cases and 30 days of history: `python -m tests.benchmarks.pages`.

The cases run every five minutes. One run is played, and the history before it is written straight
into the store: every run, as many transcripts as retention keeps, 20 changes and two incidents a
day, and an open incident that holds every case. Times are from request to last byte, against a
real daemon. Then a suite plays every second against a bot that takes 200 ms, while the views are
loaded back to back for half of the time, to show what that does to the measured latency.
"""

import argparse
import random
import sys
import time
from contextlib import closing
from dataclasses import replace
from itertools import cycle
from statistics import fmean, median, quantiles

import httpx
from sqlalchemy import insert, select

from monitor.project.loader import load_settings
from monitor.records.incidents import (
    ChangeEvent,
    ChangeKind,
    Incident,
    IncidentCase,
    IncidentKind,
    Resolution,
    Severity,
)
from monitor.records.outcomes import Reason
from monitor.runner.variables import new_id
from monitor.store import incidents, suites, tables
from monitor.store.codec import encode
from monitor.store.store import Store
from tests.benchmarks.conversations import make_cases, suite_lines
from tests.benchmarks.fleet import cpu_seconds, fleet, quietly
from tests.benchmarks.scale import turns
from tests.support.processes import run

DAY, INTERVAL, DAYS = 86400, 300, 30
# Cases, and how many of them are in a suite.
SHAPES = (100, 25), (1000, 25), (1000, 1000)
PHASE_SECONDS = 2


def write_suite(installation, name, cases, schedule):
    text = "\n".join([f"schedule: {schedule}", *suite_lines(cases)])
    (installation.folder / f"suites/{name}.yaml").write_text(text, "utf-8")


def write_runs(db, key, names, now, transcripts):
    chance = random.Random(1)
    endings = [
        dict.fromkeys(names, Reason.OK) | {name: Reason.CONDITION}
        for name in chance.sample(names, 20)
    ]
    endings = list(map(encode, endings))
    totals = {"passed": len(names) - 1, "failed": 1, "errors": 0, "inconclusive": 0}
    alike = {"bot": key[0], "suite": key[1], "kind": "scheduled", **totals}
    times = (now - n * INTERVAL for n in range(2, DAYS * DAY // INTERVAL))
    rows = [
        {"id": new_id(), "reasons": chance.choice(endings), **alike}
        | dict.fromkeys(["due_at", "started_at", "finished_at"], at)
        for at in times
    ]
    body = db.scalar(select(tables.plays.c.body).limit(1))
    plays = [
        {"id": new_id(), "run_id": row["id"], "started_at": row["started_at"], "case_name": name}
        | {"worth": 0, "body": body}
        for row in rows[: min(transcripts // len(names), DAY // INTERVAL - 12)]
        for name in names
    ]
    db.execute(insert(tables.plays), plays)
    return rows


def write_history(db, now, transcripts):
    """Gives the open incident."""
    watched, fallen, rows = suites.watched(db), [], []
    for key, (_, summary) in watched.items():
        rows += write_runs(db, key, list(summary.cases), now, transcripts // len(watched) - 1000)
        suites.save_summary(db, key, replace(summary, runs=DAYS * DAY // INTERVAL))
        plays = [case.play for case in summary.cases.values()]
        fallen += [
            IncidentCase(key[1], name, now - 600, 0.99, 0.1, 10, plays[n], plays[n - 1])
            for n, name in enumerate(summary.cases)
        ]
    # In the order of time, so that a suite's rows are spread over the file as they would be.
    db.execute(insert(tables.runs), sorted(rows, key=lambda row: row["started_at"]))
    for n in range(DAYS * 20):
        change = ChangeEvent("support", ChangeKind.MARK, now - n * DAY / 20, f"release {n}")
        incidents.add_change(db, change)
    kind, severity = IncidentKind.REGRESSION, Severity.ERROR
    for n in range(1, DAYS * 2):
        at = now - n * DAY / 2
        cases = [replace(case, since=at, resolved_at=at) for case in fallen[: 10 ** (n % 4)]]
        past = Incident(new_id(), kind, "support", severity, {}, at, cases)
        incidents.save(db, replace(past, resolved_at=at + 600, resolution=Resolution.RECOVERED))
    incidents.save(db, present := Incident(new_id(), kind, "support", severity, {}, now, fallen))
    return present


def prepare(installation, cases, a_suite):
    """Gives the address of each view."""
    installation.write(0, "5m")
    made = list(make_cases(cases))
    for start in range(0, cases, a_suite):
        write_suite(installation, f"s{start}", made[start : start + a_suite], "5m")
    run(sys.executable, "-m", "monitor", "serve", "--once", "-c", installation.path)
    settings = load_settings(installation.path)
    with closing(Store(settings.storage)) as store, store.writing() as db:
        incident = write_history(db, time.time(), settings.retention.max_transcripts)
        latest = suites.summary(db, ("support", "s0")).last_run
    return {
        "Overview": "/",
        "Suite": "/suites/support/s0",
        "Suite, 30 days": "/suites/support/s0?span=30d",
        "Incidents": "/incidents",
        "Incident": f"/incidents/{incident.id}",
        "Run": f"/runs/{latest}",
        "Conversation": f"/plays/{incident.cases[0].first_bad_play}",
        "/api/status": "/api/status",
        "/api/suites/…": "/api/suites/support/s0",
    }


def time_view(daemon, client, path, repeat):
    took, cpu_before = [], cpu_seconds(daemon)
    for _ in range(repeat):
        asked = time.perf_counter()
        client.get(path).raise_for_status()
        took.append((time.perf_counter() - asked) * 1000)
    cpu = (cpu_seconds(daemon) - cpu_before) / repeat * 1000
    return f"{median(took):.0f} / {max(took):.0f} / {cpu:.0f}"


def distortion(installation, client, paths, rounds):
    write_suite(installation, "often", list(make_cases(10)), "1s")
    time.sleep(5)
    spans = {"without": [], "with": []}
    for _ in range(rounds):
        for name, phases in spans.items():
            start = time.time()
            while (left := start + PHASE_SECONDS - time.time()) > 0:
                client.get(next(paths)).raise_for_status() if name == "with" else time.sleep(left)
            phases.append((start, time.time()))
    measured = list(turns(installation.folder / "botcanary.db", spans["without"][0][0]))
    for name, phases in spans.items():
        ms = [t * 1000 for at, t in measured if any(a <= at and at + t <= b for a, b in phases)]
        yield f"Latency {name} views", f"mean {fmean(ms):.1f}, p95 {quantiles(ms, n=20)[-1]:.1f}"


def measure(cases, a_suite, repeat, rounds):
    with fleet(delay=0.2) as installation:
        views = prepare(installation, cases, a_suite)
        with (
            quietly(installation.serve()) as daemon,
            httpx.Client(base_url=daemon.url, trust_env=False, timeout=30) as client,
        ):
            time.sleep(5)  # for its first upkeep, and a run that has become due
            figures = {name: time_view(daemon, client, p, repeat) for name, p in views.items()}
            figures.update(distortion(installation, client, cycle(views.values()), rounds))
        return figures | {"Store": f"{installation.store_mebibytes:.0f} MiB"}


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=8)
    options = parser.parse_args(arguments)
    columns = [measure(*shape, options.repeat, options.rounds) for shape in SHAPES]
    heads = (f"{cases:,} cases, {a_suite:,} a suite" for cases, a_suite in SHAPES)
    print(f"| ms: median / slowest / CPU | {' | '.join(heads)} |\n|{'---|' * (len(SHAPES) + 1)}")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(column[name] for column in columns)} |")


if __name__ == "__main__":
    main()
