"""`botcanary serve` as a process: signals, crashes and a full disk."""

import asyncio
import os
import random
import resource
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest

from monitor.store.store import Store
from tests.support.daemons import Served
from tests.support.processes import free_port
from tests.support.projects import botcanary, write_project
from tests.support.watching import stored_notifications, stored_runs, suite

QUICK = "regression: {confirm_for: 0, resolve_after: 0}\n"


@pytest.fixture
def project(switched, tmp_path):
    def write(more="", **suites):
        port = free_port()
        return write_project(tmp_path, switched.config(f"listen: {port}\n{more}"), **suites), port

    return write


def stored(tmp_path, query):
    with closing(Store(str(tmp_path / "botcanary.db"))) as store, store.reading() as db:
        return query(db)


def test_sighup_reloads_a_second_daemon_is_refused_and_sigterm_records_no_failure(
    project, switched, tmp_path
):
    async def hang(seen):
        switched(seen)
        await asyncio.sleep(600)

    switched.server.handler = hang
    path, port = project(s=suite("a"))
    with Served(path, port).ready() as daemon:
        daemon.wait_until(lambda: switched.heard)
        daemon.popen.send_signal(signal.SIGHUP)
        daemon.wait_until(lambda: "reloaded: 1 case in 1 suite" in daemon.output)
        with Served(path, port) as second:
            assert second.popen.wait(60) == 2
            assert "another botcanary daemon is using" in second.output
        assert daemon.stop() == 0
        assert "Traceback" not in daemon.output
    assert (stored(tmp_path, stored_runs), switched.heard) == ([], ["a"])


@pytest.mark.slow
def test_a_taken_port_is_named(project, switched):
    path, _ = project(s=suite("a"))
    path.write_text(switched.config(f"listen: {switched.url.removeprefix('http://')}"))
    with Served(path, 0) as daemon:
        assert daemon.popen.wait(60) == 2
        assert "Address already in use" in daemon.output
    assert switched.heard == []


@pytest.mark.slow
def test_a_frozen_process_catches_up_once_and_counts_the_skips(project, switched, tmp_path):
    with Served(*project(s=suite("a", schedule="1s"))).ready() as daemon:
        daemon.wait_until(lambda: switched.heard)
        daemon.popen.send_signal(signal.SIGSTOP)
        time.sleep(4)
        daemon.popen.send_signal(signal.SIGCONT)
        daemon.wait_until(lambda: daemon.values("suite_skipped_runs_total")[0] >= 2)
    runs = stored(tmp_path, stored_runs)
    assert all(run.started_at - run.due_at < 5 and run.outcomes["pass"] for run in runs)
    assert len({int(run.due_at) for run in runs}) == len(runs)


@pytest.mark.slow
def test_on_a_full_disk_it_stays_up_says_so_and_recovers(project, switched):
    unlimited = resource.RLIM_INFINITY
    with Served(*project(s=suite("a", schedule="1s")), "--log-level=error").ready() as daemon:
        daemon.wait_until(lambda: daemon.values("suite_pass_ratio") == [1])
        resource.prlimit(daemon.popen.pid, resource.RLIMIT_FSIZE, (4096, unlimited))
        daemon.wait_until(lambda: daemon.get("/readyz").status_code == 503)
        assert (daemon.values("store_up"), daemon.values("suite_pass_ratio")) == ([0], [])
        assert daemon.get("/healthz").status_code == 200
        resource.prlimit(daemon.popen.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        runs = daemon.values("suite_runs_total")
        daemon.wait_until(lambda: daemon.get("/readyz").status_code == 200)
        daemon.wait_until(lambda: daemon.values("suite_runs_total") > runs)
        assert daemon.values("suite_pass_ratio") == [1]
        assert daemon.output.count("no run is played until") == 1


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_no_notification_is_lost_over_100_kills(project, switched, tmp_path):
    """Each suite is its own incident, and breaks and recovers by chance."""
    names = [f"c{n}" for n in range(6)]
    suites = {name: suite(name, schedule="1s", head=f"labels: {{n: {name}}}") for name in names}
    path, port = project(QUICK, **suites)
    chance = random.Random(3)
    with Served(path, port).ready() as daemon:
        daemon.wait_until(lambda: len(switched.heard) > 6 * 8)
    for _ in range(100):
        if chance.random() < 0.25:
            switched.broken = set(chance.sample(names, chance.randint(0, 3)))
        switched.hook_status = chance.choice([200, 200, 503])
        requests = len(switched.server.requests)
        with Served(path, port) as daemon:
            daemon.wait_until(lambda before=requests: len(switched.server.requests) > before)
            time.sleep(chance.uniform(0, 0.5))
            os.kill(daemon.popen.pid, signal.SIGKILL)
    switched.broken, switched.hook_status = (), 200
    with Served(path, port).ready() as daemon:
        settled = "incident_open", "notifications_pending"
        daemon.wait_until(
            lambda: not any(v for name in settled for v in daemon.values(name)), timeout=300
        )

    due = {each.event_id: each.message for each in stored(tmp_path, stored_notifications)}
    received = {alert["event_id"]: alert for alert in switched.alerts}
    print(len(due), "notifications,", len(switched.alerts) - len(received), "repeats")
    assert received.keys() == due.keys()
    assert all(alert == received[alert["event_id"]] for alert in switched.alerts)
    assert Counter(alert["status"] for alert in received.values())["firing"] >= 4
    for incident in {alert["id"] for alert in received.values()}:
        told = [alert["status"] for alert in received.values() if alert["id"] == incident]
        assert told == ["firing", "resolved"] * (len(told) // 2)
    with closing(sqlite3.connect(tmp_path / "botcanary.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert "No open incident" in botcanary("status", "-c", path).output
