"""The daemon in this process, on the real clock."""

import asyncio
import os
from contextlib import asynccontextmanager

import httpx
import pytest

from monitor.daemon import reloading, scheduler
from monitor.daemon.daemon import Daemon
from monitor.daemon.serving import Server
from monitor.records.runs import Run, RunKind
from monitor.watch import committing
from tests.support.daemons import values
from tests.support.processes import eventually, free_port
from tests.support.projects import write_project
from tests.support.watching import suite


class Running:
    def __init__(self, daemon, client):
        self.daemon = daemon
        self.get = client.get

    async def has(self, expected, name, **labels):
        async def check():
            return values((await self.get("/metrics")).text, name, **labels) == expected

        await eventually(check, f"{name} {labels} to be {expected}")


@pytest.fixture
def running(switched, tmp_path, monkeypatch):
    monkeypatch.setattr(reloading, "_POLL_SECONDS", 0.02)
    monkeypatch.setattr("monitor.daemon.serving._UPKEEP_SECONDS", 0.05)

    @asynccontextmanager
    async def start(more="", **suites):
        port, stop = free_port(), asyncio.Event()
        path = write_project(tmp_path, switched.config(f"listen: {port}\n{more}"), **suites)
        client = httpx.AsyncClient(
            base_url=f"http://127.0.0.1:{port}", verify=False, trust_env=False
        )
        async with Daemon(path) as daemon, client:
            serving = asyncio.create_task(Server(daemon).run(stop))
            await eventually(lambda: daemon.sender._started or serving.done())
            try:
                yield Running(daemon, client)
            finally:
                stop.set()
                await serving

    return start


async def test_a_bad_edit_keeps_the_old_configuration_and_a_good_one_swaps(
    running, tmp_path, caplog
):
    async with running(s=suite("a")) as served:
        await served.has([1], "suite_pass_ratio")
        assert [(await served.get(path)).status_code for path in ("/healthz", "/readyz")] == [
            200
        ] * 2
        (tmp_path / "suites/s.yaml").write_text(suite("b").replace("conditions", "conditons"))
        await served.has([0], "config_last_reload_successful")
        await served.has([1], "case_results_total", case="a", outcome="pass")
        assert "s.yaml:4: unknown key `conditons`" in caplog.text
        page = (await served.get("/")).text
        assert "The last reload failed" in page and "verdict good" not in page
        assert (await served.get("/api/status")).json()["reload_failed"]
        (tmp_path / "suites/s.yaml").write_text(suite("a"))
        (tmp_path / "suites/new.yaml").write_text(suite("n"))
        await served.has([1], "suite_pass_ratio", suite="new")
        await served.has([1], "config_last_reload_successful")
        assert "reload failed" not in (await served.get("/")).text
        (tmp_path / "suites/s.yaml").unlink()
        await served.has([], "case_results_total", suite="s")


async def test_only_a_public_url_is_offered_for_links(running):
    async with running("public_url: https://ops.example.com/canary/", s=suite("a")) as served:
        await served.has([1], "page_info", url="https://ops.example.com/canary")
    async with running(s=suite("a")) as served:
        await served.has([1], "page_info", url="")


async def test_a_config_maps_symlink_swap_reloads(running, tmp_path):
    volume = tmp_path / "suites"
    for version, case in {"..v1": "a", "..v2": "b"}.items():
        (volume / version).mkdir(parents=True)
        (volume / version / "s.yaml").write_text(suite(case))
        os.utime(volume / version / "s.yaml", (0, 0))
    (volume / "..data").symlink_to("..v1")
    (volume / "s.yaml").symlink_to("..data/s.yaml")
    async with running() as served:
        await served.has([1], "case_results_total", case="a", outcome="pass")
        (volume / "..next").symlink_to("..v2")
        (volume / "..next").replace(volume / "..data")
        await served.has([0], "case_results_total", case="b", outcome="fail")


async def test_a_rotated_secret_file_is_used_without_a_restart(running, switched, tmp_path):
    (tmp_path / "token").write_text("first-token\n")
    config = switched.config
    switched.config = lambda more: config(more, "headers: {x-key: '${file:token}'}")
    async with running(s=suite("a", schedule="1s")):
        await eventually(lambda: switched.heard)
        (tmp_path / "token").write_text("second-token\n")
        await eventually(lambda: switched.server.requests[-1].headers["x-key"] == "second-token")
    assert switched.server.requests[0].headers["x-key"] == "first-token"


async def test_a_slow_suite_never_overlaps_itself_and_holds_up_no_other(running, switched):
    release = asyncio.Event()
    loop = asyncio.get_running_loop()

    async def handler(seen):
        answer = switched(seen)
        if seen.json["message"] == "slow":
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(release.wait(), loop))
        return answer

    switched.server.handler = handler
    async with running(s=suite("slow", schedule="1s"), t=suite("quick", schedule="1s")) as served:
        await eventually(lambda: switched.heard.count("quick") >= 4)
        assert switched.heard.count("slow") == 1
        release.set()

        async def skipped():
            return values(
                (await served.get("/metrics")).text, "suite_skipped_runs_total", suite="s"
            )[0]

        assert await eventually(skipped) >= 1


async def test_a_stuck_scheduler_is_unhealthy(running, monkeypatch):
    async with running(s=suite("a")) as served:
        monkeypatch.setattr(scheduler, "_STUCK_SECONDS", -1)
        answer = await served.get("/healthz")
    assert (answer.status_code, answer.text) == (503, "the scheduler is stuck\n")


@pytest.mark.slow
@pytest.mark.parametrize("jump", [-86400, 86400])
async def test_runs_go_on_after_the_clock_jumps(running, switched, time_machine, jump):
    time_machine.move_to(1_800_000_000)
    async with running(s=suite("a", schedule="1s")):
        await eventually(lambda: switched.heard)
        time_machine.shift(jump)
        before = len(switched.heard)
        await eventually(lambda: len(switched.heard) >= before + 3)
    assert switched.alerts == []


async def test_a_half_written_suite_removes_no_case(running, tmp_path, monkeypatch):
    monkeypatch.setattr(reloading, "_POLLS_BEFORE_REMOVING", 10_000)
    async with running(s=suite("a", "b")) as served:
        await served.has([1], "case_results_total", case="b", outcome="pass")
        reloader = served.daemon.reloader
        loaded = reloader._loaded
        (tmp_path / "suites/s.yaml").write_text(suite("a"))
        await eventually(lambda: reloader._loaded not in (loaded, {}))
        (tmp_path / "suites/s.yaml").write_text(suite("a", "b", "c"))
        await served.has([0], "case_results_total", case="c", outcome="fail")
        assert values((await served.get("/metrics")).text, "case_results_total", case="b")[0]
        (tmp_path / "suites/s.yaml").write_text(suite("a"))
        reloader.ask()
        await served.has([], "case_results_total", case="b")


async def fail_a_manual_run(served, switched):
    await served.has([1], "suite_pass_ratio")
    watch, switched.broken = served.daemon.watch, {"a"}
    run = Run("manual", "support", "s", RunKind.MANUAL, watch.clock())
    await watch.play_extra(run, watch.plan.project.scripts)


async def test_what_a_manual_run_finds_is_followed_up_before_the_next_due_time(running, switched):
    async with running("regression: {confirm_for: 0}", s=suite("a", schedule="300d")) as served:
        await fail_a_manual_run(served, switched)
        await served.has([1], "incident_open")


async def test_a_rerun_that_crashes_is_not_played_over_and_over(running, switched, monkeypatch):
    commit_run = committing.commit_run

    def crash_on_reruns(*arguments, run, **more):
        assert run.kind is not RunKind.RERUN
        return commit_run(*arguments, run=run, **more)

    monkeypatch.setattr(committing, "commit_run", crash_on_reruns)
    async with running(s=suite("a", schedule="300d")) as served:
        await fail_a_manual_run(served, switched)
        await eventually(lambda: len(switched.heard) >= 3)
        await asyncio.sleep(0.5)
        assert len(switched.heard) == 3


async def test_an_incident_that_a_reload_closes_is_logged(running, switched, tmp_path, caplog):
    caplog.set_level("INFO", "monitor")
    switched.broken = {"leak"}
    async with running(s=suite("a", ("leak", "critical: true"))) as served:
        await served.has([1], "incident_open")
        (tmp_path / "suites/s.yaml").write_text(suite("a"))
        await eventually(lambda: "resolved (1 case)" in caplog.text)
