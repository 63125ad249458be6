import asyncio
import logging
import random
from itertools import groupby, pairwise

import pytest
from aiohttp import web

from monitor.alerts.compose import notice_message
from monitor.alerts.receivers.base import DeliveryError, Receiver
from monitor.alerts.sender import Sender
from monitor.config import secrets
from monitor.records.incidents import NoticeKind
from tests.alerts.memory_outbox import MemoryOutbox
from tests.alerts.samples import BASE, ONSET, firing, receiver, resolved, until
from tests.support.servers import serving


class Rig:
    """A sender on a clock that the test moves."""

    def __init__(self, *receivers, poll=3600):
        self.now = ONSET + 1000
        self.receivers = receivers
        self.outbox = MemoryOutbox()
        self.sender = Sender(self.outbox, receivers, clock=lambda: self.now, poll=poll)

    def add(self, *messages):
        self.outbox.add(self.receivers, *messages)

    async def drain(self, after=0):
        self.now += after
        await self.sender.drain(30)


class Scripted(Receiver):
    type: str = "scripted"
    name: str = "scripted"
    act: object

    async def send(self, message):
        await self.act(message)


def answering(status, **headers):
    return lambda seen: web.Response(status=status, headers=headers)


def told(server):
    return [(seen.json["id"], seen.json["status"]) for seen in server.requests]


@pytest.fixture
def rig(server):
    return Rig(receiver("webhook", url=server.url))


@pytest.mark.parametrize("status", [301, 400, 401, 404, 410, 413, 429, 503])
async def test_an_opening_and_its_resolution_outlast_any_refusal(rig, server, status):
    server.handler = answering(status)
    rig.add(firing(), resolved())
    for _ in range(3):
        await rig.drain(after=10 * 86400)
    assert rig.outbox.states == ["pending", "pending"]

    server.handler = answering(204)
    await rig.drain(after=120)

    assert told(server) == [("inc1", "firing")] * 4 + [("inc1", "resolved")]
    assert len({seen.json["event_id"] for seen in server.requests}) == 2
    assert rig.outbox.states == ["sent", "sent"]


async def test_the_pause_between_attempts_doubles_up_to_two_minutes(rig, server):
    server.handler = answering(500)
    rig.add(firing())
    for longest in (1, 2, 4, 8, 16, 32, 64, 120, 120):
        await rig.drain(after=120)
        assert 0.79 * longest <= rig.outbox.rows[0].due - rig.now <= longest


async def test_retry_after_holds_back_all_of_a_receivers_incidents(rig, server):
    server.handler = answering(429, **{"Retry-After": "300"})
    rig.add(firing(), firing(id="inc2"))
    await rig.drain()
    server.handler = answering(200)

    await rig.drain(after=299)
    assert len(server.requests) == 1
    await rig.drain(after=1)
    assert rig.outbox.states == ["sent", "sent"]


async def test_a_refused_incident_holds_back_no_other(rig, server):
    server.handler = lambda seen: web.Response(status=400 if seen.json["id"] == "inc1" else 200)
    rig.add(firing(), resolved(), firing(id="inc2"))

    await rig.drain()

    assert rig.outbox.states == ["pending", "pending", "sent"]


async def test_a_rejected_reminder_makes_way_for_the_resolution(rig, server):
    server.handler = lambda seen: web.Response(status=413 if seen.json["reminder"] else 200)
    rig.add(firing(kind=NoticeKind.REMINDER), resolved())

    await rig.drain()

    assert rig.outbox.states == ["given up", "sent"]


async def test_a_one_off_message_is_given_up_after_a_day(rig, server):
    server.handler = answering(503)
    rig.add(notice_message("a teardown failed", BASE, rig.now))

    await rig.drain(after=86000)
    assert rig.outbox.states == ["pending"]
    await rig.drain(after=1000)
    assert rig.outbox.states == ["given up"]


async def test_an_unreadable_stored_message_blocks_nothing(rig):
    rig.add(firing(), resolved())
    rig.outbox.rows[0].notification.message = {"id": 1}

    await rig.drain()

    assert rig.outbox.states == ["given up", "sent"]


async def test_an_echoed_secret_is_neither_stored_nor_logged(server, caplog):
    caplog.set_level(logging.DEBUG, "monitor")
    secrets.register("hook-T0KEN-123")
    server.handler = lambda seen: web.Response(status=500, text=f"no route for {seen.path}")
    rig = Rig(receiver("webhook", url=f"{server.url}/hook-T0KEN-123"))
    rig.add(firing())

    await rig.drain()

    assert rig.outbox.rows[0].error == "HTTP 500 Internal Server Error: no route for /[secret]"
    assert "could not tell webhook" in caplog.text
    assert "T0KEN" not in caplog.text


async def test_a_hung_receiver_delays_neither_another_nor_the_shutdown(server):
    hung = Scripted(act=lambda message: asyncio.Event().wait(), timeout=300)
    rig = Rig(hung, receiver("webhook", url=server.url))
    before = asyncio.all_tasks()
    rig.sender.start()
    await asyncio.sleep(0)
    rig.add(firing())
    rig.sender.wake()

    await until(lambda: rig.outbox.states == ["pending", "sent"])
    await rig.sender.drain(0.01)

    assert rig.outbox.states == ["pending", "sent"]
    assert asyncio.all_tasks() == before


async def test_a_delivery_under_way_is_finished_at_shutdown():
    begun, proceed = asyncio.Event(), asyncio.Event()

    async def slowly(message):
        begun.set()
        await proceed.wait()

    rig = Rig(Scripted(act=slowly))
    rig.add(firing(), resolved())
    rig.sender.start()
    await begun.wait()

    asyncio.get_running_loop().call_soon(proceed.set)
    await rig.drain()

    assert rig.outbox.states == ["sent", "sent"]


async def test_polling_finds_what_another_process_stored(server):
    rig = Rig(receiver("webhook", url=server.url), poll=0.01)
    rig.sender.start()
    await asyncio.sleep(0)
    rig.add(firing())

    await until(lambda: server.requests)
    await rig.drain()

    assert told(server) == [("inc1", "firing")]


async def test_a_reload_redirects_what_waits_and_withdraws_replies(server):
    with serving(answering(404)) as wrong:
        rig = Rig(receiver("webhook", url=wrong.url, include_replies=True))
        rig.add(firing())
        rig.sender.start()
        await until(lambda: rig.outbox.rows[0].error)
        rig.now += 1

        rig.sender.swap([receiver("webhook", url=server.url)])
        await until(lambda: server.requests)
        await rig.drain()

    assert b"PRIVATE" in wrong.requests[0].body
    assert b"PRIVATE" not in server.requests[0].body


async def test_a_reload_starts_new_receivers_and_stops_removed_ones(server):
    old, new = (receiver("webhook", url=f"{server.url}/{name}", name=name) for name in "ab")
    rig = Rig(old, poll=0.01)
    rig.sender.start()

    rig.sender.swap([new])
    rig.outbox.add([old, new], firing())
    await until(lambda: server.requests)
    await rig.drain()

    assert [seen.path for seen in server.requests] == ["/b"]


async def test_a_receiver_that_is_removed_during_a_delivery_takes_no_other():
    async def act(message):
        rig.sender.swap([])

    rig = Rig(Scripted(act=act))
    rig.add(firing(), resolved())
    rig.sender.start()
    await until(lambda: "sent" in rig.outbox.states)
    await rig.drain()

    assert rig.outbox.states == ["sent", "pending"]


async def test_a_rate_limit_spaces_the_attempts(server):
    rig = Rig(receiver("webhook", url=server.url, rate_limit="1/h"))
    rig.add(firing(), resolved())
    rig.sender.start()

    await until(lambda: "sent" in rig.outbox.states)
    await rig.sender.drain(0.1)

    assert rig.outbox.states == ["sent", "pending"]


async def test_alertmanager_hears_of_an_incident_until_shortly_after_its_end(server):
    rig = Rig(receiver("alertmanager", url=server.url))

    async def posts(after):
        server.requests.clear()
        await rig.drain(after)
        return [alert["annotations"]["summary"] for seen in server.requests for alert in seen.json]

    rig.add(firing(), notice_message("said once", BASE, rig.now))
    await posts(0)
    assert await posts(59) == []
    assert await posts(1) == [firing().summary]
    assert await posts(-86400) == [firing().summary]  # the clock was set back
    rig.add(resolved())
    assert await posts(1) == [resolved().summary]
    assert await posts(60) == [resolved().summary]
    assert await posts(300) == []


@pytest.mark.parametrize("seed", range(5))
async def test_nothing_is_lost_or_reordered_when_receiver_and_outbox_both_fail(seed):
    chance, accepted = random.Random(seed), []

    async def unreliable(message):
        if chance.random() < 0.3:
            raise chance.choice([DeliveryError("refused"), KeyError("a plug-in's bug")])
        accepted.append(message)

    def failing_at_times(method):
        async def call(*arguments):
            if chance.random() < 0.2:
                raise OSError("database is locked")
            return await method(*arguments)

        return call

    rig = Rig(Scripted(act=unreliable))
    for name in ("claim", "mark_sent", "retry"):
        setattr(rig.outbox, name, failing_at_times(getattr(rig.outbox, name)))
    for n in range(8):
        rig.add(firing(id=f"i{n}"), resolved(id=f"i{n}"), firing(id=f"i{n}", at=ONSET + 950))

    while "pending" in rig.outbox.states:
        await rig.drain(after=30)

    for n in range(8):
        events = [next(g) for _, g in groupby(m for m in accepted if m.id == f"i{n}")]
        assert [each.status for each in events] == ["firing", "resolved", "firing"]
        assert all(a.at < b.at for a, b in pairwise(events))
