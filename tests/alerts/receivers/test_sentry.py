import pytest
from aiohttp import web
from sentry_sdk.envelope import Envelope

from monitor.alerts.receivers.base import DeliveryError
from tests.alerts.samples import firing, huge, receiver, resolved


def sentry(server):
    return receiver("sentry", dsn=server.url.replace("//", "//public@") + "/42")


async def test_an_incidents_events_form_one_issue(server):
    messages = [firing(), huge(), resolved()]
    for message in messages:
        await sentry(server).send(message)

    events = [Envelope.deserialize(seen.body).get_event() for seen in server.requests]
    assert server.requests[0].path == "/api/42/envelope/"
    assert "sentry_key=public" in server.requests[0].headers["x-sentry-auth"]
    assert [each["event_id"] for each in events] == [each.event_id for each in messages]
    assert [each["fingerprint"] for each in events] == [["botcanary", "inc1"]] * 3
    assert [each["level"] for each in events] == ["error", "error", "info"]
    assert events[0]["tags"]["team"] == "accounts"
    assert len(events[1]["logentry"]["formatted"]) <= 8192
    assert max(map(len, events[1]["tags"].values())) <= 200


async def test_an_event_over_the_quota_is_not_taken_as_sent(server):
    server.handler = lambda seen: web.Response(status=429, headers={"Retry-After": "60"})

    with pytest.raises(DeliveryError) as raised:
        await sentry(server).send(firing())

    assert raised.value.retry_after == 60
