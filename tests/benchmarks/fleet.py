"""A large installation for the daemon's benchmarks, and what Linux tells of its process."""

import os
import re
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.benchmarks.conversations import CONFIG, folder_and_bot, make_cases, suite_lines
from tests.support.daemons import Served
from tests.support.processes import free_port

CASES_A_SUITE = 25


class Fleet:
    def __init__(self, folder, bot_url):
        self.folder, self.bot_url, self.port = folder, bot_url, free_port()
        self.path = folder / "monitor.yaml"

    def write(self, cases, schedule, more=""):
        config = CONFIG.format(url=self.bot_url, at_once=200).replace("suite.yaml", "suites")
        self.path.write_text(f"{config}listen: {self.port}\n{more}")
        (self.folder / "suites").mkdir(exist_ok=True)
        made = list(make_cases(cases))
        for start in range(0, cases, CASES_A_SUITE):
            lines = f"schedule: {schedule}", *suite_lines(made[start : start + CASES_A_SUITE])
            (self.folder / f"suites/s{start:05}.yaml").write_text("\n".join(lines), "utf-8")

    def serve(self):
        return Served(self.path, self.port, env={"PYTHONDONTWRITEBYTECODE": ""})

    @property
    def store_mebibytes(self):
        return (self.folder / "botcanary.db").stat().st_size / 2**20


@contextmanager
def fleet(delay=0):
    with folder_and_bot() as (folder, url):
        httpx.post(f"{url}/start?delay={delay}", trust_env=False)
        yield Fleet(folder, url)


@contextmanager
def quietly(daemon):
    """Stops it without printing its log."""
    try:
        yield daemon.ready()
    finally:
        daemon.stop()
    assert "Traceback" not in daemon.output, daemon.output[-3000:]


def total(exposition, name):
    return sum(map(float, re.findall(rf"^botcanary_{name}\b.* (\S+)$", exposition, re.MULTILINE)))


def cpu_seconds(daemon):
    fields = Path(f"/proc/{daemon.popen.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def mebibytes(daemon, field="VmRSS"):
    status = Path(f"/proc/{daemon.popen.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024
