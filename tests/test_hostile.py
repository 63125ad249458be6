"""Replies that are meant to hurt, against a daemon whose memory is capped."""

import asyncio
import gzip
import resource

import pytest
from aiohttp import web

from tests.support.daemons import Served, values
from tests.support.processes import free_port
from tests.support.projects import write_project
from tests.support.servers import serving
from tests.support.watching import suite

MEMORY_CAP = 768 * 2**20
BOMB = gzip.compress(b" " * 2**26)
ALIAS_BOMB = "a0: &a0 [x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(30)
)
# The message, and the reason that its play ends with.
ENDINGS = {
    "endless": "reply_size",
    "trickle": "timeout",
    "bomb": "reply_size",
    "nested": "reply_size",
    "very-nested": "reply_shape",
    "invalid-utf8": "ok",
    "nul": "ok",
    "surrogate": "ok",
    "backtracking": "slow_pattern",
}
BODIES = {
    "nested": b'{"reply": "fine", "x": ' + b"[" * 500 + b"]" * 500 + b"}",
    "very-nested": b"[" * 10**6,
    "invalid-utf8": b'{"reply": "fine \xff\xfe", "model": "\xff"}',
    "nul": rb'{"reply": "fine \u0000", "model": "m\u0000", "\u0000": 1}',
    "surrogate": rb'{"reply": "fine \ud83d", "model": "\udc00"}',
    "backtracking": b'{"reply": "' + b"a" * 60 + b'!"}',
}


async def hostile(seen):
    message = seen.json["message"]
    if message == "bomb":
        return web.Response(body=BOMB, headers={"Content-Encoding": "gzip"})
    if message not in ("endless", "trickle"):
        return web.Response(body=BODIES.get(message, b'{"reply": "fine"}'))
    response = web.StreamResponse()
    await response.prepare(seen.request)
    while True:
        await response.write(b" " * (2**16 if message == "endless" else 1))
        await asyncio.sleep(0 if message == "endless" else 0.2)


@pytest.mark.slow
def test_each_ends_in_a_clear_outcome_while_other_suites_keep_their_schedule(
    switched, storage, tmp_path
):
    port = free_port()
    suites = {name: suite(name, schedule="2s") for name in [*ENDINGS, "calm"]}
    suites["backtracking"] = suites["backtracking"].replace(
        "contains: fine", "matches: '^(a|aa)+$'"
    )
    with serving(hostile) as server:
        switched.url = server.url
        more = f"listen: {port}\nstorage: '{storage}'\nregression: {{rerun: false}}"
        config = switched.config(more, "timeout: 3s, concurrency: 20").replace("alerts:", "#")
        path = write_project(tmp_path, config, **suites)
        with Served(path, port).ready() as daemon:
            resource.prlimit(daemon.popen.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
            (tmp_path / "suites/aliases.yaml").write_text(ALIAS_BOMB)
            daemon.wait_until(lambda: min(daemon.values("suite_runs_total")) >= 3)
            metrics = daemon.get("/metrics").text
            assert "aliases expand past the limit" in daemon.output
            assert "Traceback" not in daemon.output

    def ending(name):
        reasons = {*ENDINGS.values(), "connection", "internal", "condition"} - {"ok"}
        found = [
            r for r in reasons if any(values(metrics, "suite_failures_total", suite=name, reason=r))
        ]
        return " ".join(found) or "ok"

    assert {name: ending(name) for name in ENDINGS} == ENDINGS
    assert values(metrics, "suite_pass_ratio", suite="calm") == [1]
    assert values(metrics, "suite_skipped_runs_total", suite="calm") == [0]
