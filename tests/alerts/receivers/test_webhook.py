import hashlib
import hmac
import time
from email.utils import formatdate

import pytest
from aiohttp import web

from monitor.alerts.receivers.base import DeliveryError
from tests.alerts.samples import firing, huge, receiver


async def test_the_body_has_the_documented_keys_and_every_case(server):
    message = huge()

    await receiver("webhook", url=server.url, headers={"X-Team": "ops"}).send(message)

    [seen] = server.requests
    assert {key: seen.json[key] for key in ("id", "event_id", "status", "kind", "bot", "url")} == {
        "id": "inc1",
        "event_id": message.event_id,
        "status": "firing",
        "kind": "regression",
        "bot": "support",
        "url": "https://canary.example.com/incidents/inc1",
    }
    assert seen.json["summary"].startswith("support: 5,000 cases in address got worse")
    assert seen.json["cases"][4999] == {"suite": "address", "case": "case-4999"}
    assert seen.headers["x-team"] == "ops"
    assert "x-botcanary-signature" not in seen.headers


async def test_the_signature_covers_the_time_and_the_body(server):
    await receiver("webhook", url=server.url, secret="shared-secret").send(firing())

    [seen] = server.requests
    signed = seen.headers["x-botcanary-timestamp"].encode() + b"." + seen.body
    digest = hmac.new(b"shared-secret", signed, hashlib.sha256).hexdigest()
    assert seen.headers["x-botcanary-signature"] == f"sha256={digest}"


async def test_a_2xx_is_an_acceptance_whatever_its_body(server):
    server.handler = lambda seen: web.Response(body=b"?", headers={"Content-Encoding": "gzip"})

    await receiver("webhook", url=server.url).send(firing())

    assert len(server.requests) == 1


@pytest.mark.parametrize(("header", "seconds"), [("600", 600), (None, 600), ("soon", 30)])
async def test_retry_after_is_read_as_seconds_or_a_date(server, header, seconds):
    header = header or formatdate(time.time() + 600, usegmt=True)
    server.handler = lambda seen: web.Response(status=429, headers={"Retry-After": header})

    with pytest.raises(DeliveryError) as raised:
        await receiver("webhook", url=server.url).send(firing())

    assert raised.value.retry_after == pytest.approx(seconds, rel=0.2)
