import asyncio
import time
from email.utils import formatdate

import pytest
from aiohttp import web

from monitor.net import pacing
from monitor.net.access import Access
from monitor.net.pacing import Pace, retry_after_seconds
from monitor.records.outcomes import PlayError, Reason
from tests.bots.playing import play, talk
from tests.support.projects import http_bot
from tests.support.servers import serving

PLAIN = "url: 'URL', body: {message: '{{ message }}'}, reply: {text: $.reply}"


@pytest.fixture
def clock(monkeypatch):
    """Time that passes only by sleeping."""

    class Clock:
        now = 1000.0
        Lock = asyncio.Lock

        def monotonic(self):
            return self.now

        async def sleep(self, seconds):
            self.now += max(0, seconds)

    monkeypatch.setattr(pacing, "time", clock := Clock())
    monkeypatch.setattr(pacing, "asyncio", clock)
    return clock


def refusal(seconds):
    return web.Response(status=429, headers={"retry-after": str(seconds)})


@pytest.mark.parametrize(("rate", "gap"), [("2/s", 0.5), ("60/m", 1), ("100 / 5m", 3)])
async def test_requests_are_spread_evenly_and_polls_pass(clock, rate, gap):
    pace, times = Pace(Access.model_validate({"rate_limit": rate}).rate_limit), []
    for counted in (True, True, False, True):
        await pace.wait(counted=counted)
        times.append(clock.now - 1000)
    assert times == [0, gap, gap, 2 * gap]


async def test_the_hold_doubles_once_for_each_round_of_refusals_until_nothing_is_sent(clock):
    pace, times = Pace(None), []
    with pytest.raises(PlayError, match="nothing is sent for another 32s"):
        while True:
            for _ in range(3):
                pace.refused("")
            await pace.wait(counted=True)
            times.append(clock.now - 1000)
    assert times == [1, 3, 7, 15, 31]
    clock.now += 32
    pace.accepted()
    pace.refused("")
    await pace.wait(counted=True)
    assert clock.now == 1064


async def test_a_wild_retry_after_holds_for_ten_minutes(clock):
    pace = Pace(None)
    pace.refused("1e9")
    clock.now += 600
    assert pace.is_free


def test_retry_after_is_seconds_or_a_date():
    assert retry_after_seconds("1.5") == 1.5
    assert 50 < retry_after_seconds(formatdate(time.time() + 100, usegmt=True)) <= 100
    assert [retry_after_seconds(each) for each in ("", "soon", "-1", "nan")] == [None] * 4


async def test_the_wait_after_a_429_is_outside_the_timeout_and_the_latency(tmp_path):
    answers = [refusal(1.1), {"reply": "hi"}]
    played, requests = await talk(tmp_path, lambda seen: answers.pop(0), f"{PLAIN}, timeout: 1s")
    assert (played.reason, len(requests)) == (Reason.OK, 2)
    assert played.duration - next(played.replies()).latency >= 1.1


async def test_the_wait_for_the_rate_limit_is_outside_the_latency(tmp_path):
    played, _ = await talk(tmp_path, lambda _: {"reply": "x"}, f"{PLAIN}, rate_limit: 10/s", *"abc")
    assert played.duration >= 0.19
    assert played.duration - sum(reply.latency for reply in played.replies()) > 0


async def test_a_429_that_persists_is_inconclusive(tmp_path):
    played, requests = await talk(tmp_path, lambda seen: refusal(0), PLAIN)
    assert (played.reason, len(requests)) == (Reason.RATE_LIMITED, 3)


async def test_a_long_retry_after_stops_every_case_of_the_bot(tmp_path):
    with serving(lambda seen: refusal(300)) as server:
        plays = await play(tmp_path, http_bot(server.url, "concurrency: 1"), *[["hi"]] * 3)
    assert [each.reason for each in plays] == [Reason.RATE_LIMITED] * 3
    assert len(server.requests) == 1
