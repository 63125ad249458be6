import pytest

from monitor.records.notifications import Notification, Status
from monitor.store import outbox


def notification(event, key="incident", status=Status.FIRING, receiver="hook"):
    return Notification(event, receiver, key, status, "regression", 10.0, {"event": event})


@pytest.fixture
def box(store):
    return outbox.StoredOutbox(store)


async def test_an_incidents_notifications_go_in_order_and_hold_up_no_other(store, box):
    stored = [
        notification("a"),
        notification("b", status=Status.RESOLVED),
        notification("c", "other"),
    ]
    await store.write(outbox.add, stored)
    first = await box.claim("hook", 20, 50)
    await box.retry(first, 30, "HTTP 503")
    assert (await box.claim("hook", 21, 50)).event_id == "c"
    assert await box.claim("hook", 22, 50) is None
    again = await box.claim("hook", 30, 60)
    assert (again.event_id, again.attempts) == ("a", 1)
    await box.mark_sent(again, 31)
    assert (await box.claim("hook", 31, 60)).event_id == "b"


async def test_a_claim_by_a_sender_that_died_comes_due_again(store, box):
    await store.write(outbox.add, [notification("a")])
    assert await box.claim("hook", 20, 50)
    assert await box.claim("hook", 49, 80) is None
    assert (await box.claim("hook", 50, 80)).event_id == "a"


async def test_each_receiver_has_its_own_backlog(store, box):
    both = [notification("a"), notification("a", receiver="slack"), notification("a")]
    await store.write(outbox.add, both)
    await box.give_up(await box.claim("slack", 20, 50), 21, "HTTP 400")
    assert await store.read(outbox.backlog) == {"hook": (1, 10.0)}
    states = [(d.state, d.error) for d in await store.read(outbox.deliveries, "incident")]
    assert states == [("pending", None), ("given_up", "HTTP 400")]


async def test_what_stands_is_what_fires_or_has_just_resolved(store, box):
    ended = notification("b", status=Status.RESOLVED)
    await store.write(outbox.add, [notification("a"), ended, notification("c", "other")])
    while due := await box.claim("hook", 20, 50):
        await box.mark_sent(due, 20)
    assert {each.event_id for each in await box.standing("hook", 15)} == {"b", "c"}
    assert {each.event_id for each in await box.standing("hook", 25)} == {"c"}
