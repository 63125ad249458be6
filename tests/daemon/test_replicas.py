"""Three daemons on one PostgreSQL."""

import signal
import time
from contextlib import ExitStack, closing
from itertools import pairwise

import pytest

from monitor.store.store import Store
from tests.support.daemons import Served
from tests.support.processes import free_port, wait_until
from tests.support.projects import write_project
from tests.support.watching import stored_notifications, stored_runs, suite

SUITES = {f"s{n}": suite(f"c{n}", schedule="1s") for n in range(4)}


@pytest.fixture
def start(switched, tmp_path, private_postgres):
    storage = private_postgres.new_database()
    with ExitStack() as stack:

        def replica():
            port = free_port()
            config = f"listen: {port}\nstorage: '{storage}'\nregression: {{confirm_for: 1s}}"
            mark = f"headers: {{x-replica: 'http://127.0.0.1:{port}'}}"
            path = write_project(tmp_path / str(port), switched.config(config, mark), **SUITES)
            return stack.enter_context(Served(path, port))

        replica.store = stack.enter_context(closing(Store(storage)))
        yield replica


@pytest.mark.timeout(300)
def test_runs_and_alerts_survive_a_kill_a_freeze_and_a_database_restart(
    start, switched, private_postgres
):
    first, second, third = (each.ready() for each in [start(), start(), start()])

    def read(query):
        with start.store.reading() as db:
            return query(db)

    def all_run_again():
        since = time.time()
        wait_until(
            lambda: {r.suite for r in read(stored_runs) if r.started_at > since} == set(SUITES)
        )
        return time.time() - since

    def strike_within_a_run(replica, blow):
        """The bot holds a message until the blow has fallen, so a lease is left behind."""
        struck = []

        def handler(seen):
            if not struck and seen.headers.get("x-replica") == replica.url:
                replica.popen.send_signal(blow)
                struck.append(seen)
            return switched(seen)

        switched.server.handler = handler
        wait_until(lambda: struck)

    wait_until(lambda: len(read(stored_runs)) >= 4 * 8)
    with start.store.reading() as db:
        assert len(switched.heard) - len(stored_runs(db)) <= len(SUITES)

    switched.broken, switched.hook_status = {"c0"}, 503
    strike_within_a_run(first, signal.SIGKILL)
    assert all_run_again() < 30
    strike_within_a_run(second, signal.SIGSTOP)
    assert all_run_again() < 30
    second.popen.send_signal(signal.SIGCONT)

    wait_until(lambda: third.values("incident_open") == second.values("incident_open") == [1])
    private_postgres.stop()
    wait_until(lambda: third.get("/readyz").status_code == 503)
    assert (third.values("store_up"), third.values("suite_pass_ratio")) == ([0], [])
    assert (third.values("incident_open"), third.get("/healthz").status_code) == ([1], 200)
    late = start().ready()
    private_postgres.start()
    switched.broken, switched.hook_status = (), 200
    for replica in (second, third, late):
        replica.wait_until(lambda each=replica: each.get("/readyz").status_code == 200)
    wait_until(lambda: switched.alerts and switched.alerts[-1]["status"] == "resolved", timeout=150)

    due = [each.event_id for each in read(stored_notifications)]
    assert list(dict.fromkeys(alert["event_id"] for alert in switched.alerts)) == due
    assert len(due) == 2
    for name in SUITES:
        times = [run.due_at for run in read(stored_runs) if run.suite == name and run.due_at]
        assert all(earlier < later for earlier, later in pairwise(times))
    assert all("Traceback" not in replica.output for replica in (second, third, late))
