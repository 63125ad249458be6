"""Receivers that are renamed, reordered, added or removed while an incident is open."""

import pytest

from monitor.store import outbox
from tests.support.projects import http_bot
from tests.support.watching import suite

HOUR = 3600


def hook(path, name=""):
    return f"{{type: webhook, url: 'http://127.0.0.1:1/{path}'{name and f', name: {name}'}}}"


class Paged:
    def __init__(self, world, storage):
        self.world, self._storage = world, storage

    def write(self, *receivers):
        more = f"storage: '{self._storage}'\nalerts: [{', '.join(receivers)}]\n"
        self.world.path.write_text(http_bot(self.world.bot.url) + more)

    async def edit(self, *receivers):
        self.write(*receivers)
        await self.world.reload()
        await self.world.run()

    async def recover(self):
        self.world.bot.broken = ()
        await self.world.run(HOUR)

    async def deliver(self, receiver):
        box, statuses = outbox.StoredOutbox(self.world.watch.store), []
        while due := await box.claim(receiver, self.world.now, self.world.now + 10):
            await box.mark_sent(due, self.world.now)
            statuses.append(due.status)
        return statuses


@pytest.fixture
async def paged(world, storage):
    """An incident is open, and neither of two receivers has accepted its alert yet."""
    world.write(s=suite("a"))
    paged = Paged(world, storage)
    paged.write(hook("first"), hook("second"))
    world.bot.broken = {"a"}
    async with world.started():
        await world.run(HOUR / 4)
        yield paged


async def test_a_renamed_receiver_keeps_its_queue_and_gets_the_resolution(paged):
    await paged.edit(hook("first", "ops"), hook("second"))
    await paged.recover()
    assert await paged.deliver("ops") == await paged.deliver("webhook") == ["firing", "resolved"]
    assert paged.world.overview.backlog == {}


async def test_a_corrected_url_keeps_the_queue(paged):
    await paged.edit(hook("corrected"), hook("second"))
    assert await paged.deliver("webhook") == ["firing"]


async def test_unnamed_receivers_that_trade_places_do_not_trade_queues(paged):
    assert await paged.deliver("webhook") == ["firing"]
    await paged.edit(hook("second"), hook("first"))
    assert (await paged.deliver("webhook"), await paged.deliver("webhook-2")) == (["firing"], [])


async def test_a_delivery_under_way_is_credited_to_its_own_receiver(paged):
    box, now = outbox.StoredOutbox(paged.world.watch.store), paged.world.now
    under_way = await box.claim("webhook", now, now + 10)
    await paged.edit(hook("second"), hook("first"))
    await box.mark_sent(under_way, now)
    assert paged.world.overview.backlog.keys() == {"webhook"}


async def test_a_removed_receivers_alerts_are_given_up_aloud_and_do_not_come_back(paged, caplog):
    await paged.edit()
    assert "gave up 1 notification for webhook-2, which was removed" in caplog.text
    await paged.recover()
    await paged.edit(hook("first"))
    assert await paged.deliver("webhook") == []


async def test_only_a_new_receiver_is_told_again_of_what_is_open(paged):
    await paged.edit(hook("first"), hook("new", "ops"))
    await paged.recover()
    assert await paged.deliver("ops") == await paged.deliver("webhook") == ["firing", "resolved"]
