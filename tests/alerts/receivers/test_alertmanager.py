import time

import pytest
from aiohttp import web

from monitor.alerts.compose import notice_message
from monitor.alerts.receivers.base import DeliveryError, PartlyDeliveredError
from monitor.alerts.sender import Sender
from tests.alerts.memory_outbox import MemoryOutbox
from tests.alerts.samples import BASE, RUNBOOK, firing, huge, receiver, resolved, until
from tests.real.prometheus import Alertmanager


async def test_every_peer_is_told_and_one_is_enough(server):
    server.handler = lambda seen: web.Response(status=503 if "/a/" in seen.path else 200)
    peers = receiver("alertmanager", url=[f"{server.url}/a/", f"{server.url}/b/api/v2/alerts"])

    with pytest.raises(PartlyDeliveredError, match=r"^peer 1: HTTP 503"):
        await peers.send(firing())

    assert {seen.path for seen in server.requests} == {"/a/api/v2/alerts", "/b/api/v2/alerts"}


async def test_no_peer_accepting_is_a_failure(server):
    server.handler = lambda seen: web.Response(status=503)

    with pytest.raises(DeliveryError) as raised:
        await receiver("alertmanager", url=[server.url, server.url]).send(firing())

    assert not isinstance(raised.value, PartlyDeliveredError)


async def test_the_labels_stay_the_same_as_an_incident_grows_and_ends(server):
    await receiver("alertmanager", url=server.url).resend([firing(), firing(cases=9), resolved()])

    first, grown, ended = server.requests[0].json
    assert first["labels"] == grown["labels"] == ended["labels"]
    assert ended["endsAt"] == "2026-09-21T14:28:20.000Z"


async def test_a_real_alertmanager_fires_and_resolves_and_a_late_peer_catches_up(
    alertmanager, server, tmp_path
):
    def forwarded():
        return [seen.json["status"] for seen in server.requests if seen.path == "/first"]

    alertmanager.start(f"{server.url}/first")
    with Alertmanager(tmp_path) as late:
        peers = [receiver("alertmanager", url=[alertmanager.url, late.url], resend_every="1s")]
        outbox = MemoryOutbox()
        sender = Sender(outbox, peers)
        outbox.add(peers, firing())
        sender.start()
        await until(lambda: forwarded() == ["firing"])

        late.start(f"{server.url}/late")
        await until(lambda: any(seen.path == "/late" for seen in server.requests))
        [alert] = late.alerts()

        outbox.add(peers, resolved())
        await until(lambda: forwarded() == ["firing", "resolved"] and not late.alerts())
        await sender.drain(5)

    assert alert["labels"] == {
        "alertname": "BotcanaryRegression",
        "kind": "regression",
        "severity": "error",
        "bot": "support",
        "incident": "inc1",
        "team": "accounts",
    }
    assert alert["annotations"]["runbook_url"] == RUNBOOK
    assert "botcanary replay bad1" in alert["annotations"]["description"]
    assert alertmanager.alerts() == []


async def test_a_real_alertmanager_takes_the_largest_incident_and_a_notice(alertmanager, server):
    alertmanager.start(server.url)

    await receiver("alertmanager", url=alertmanager.url).resend(
        [huge(), notice_message("a teardown failed", BASE, time.time())]
    )

    ends = {each["labels"]["kind"]: each["endsAt"] for each in alertmanager.alerts()}
    assert ends["notice"] < ends["regression"]
