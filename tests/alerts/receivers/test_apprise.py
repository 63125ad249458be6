"""The real Apprise. Where a service's host is fixed, its requests are turned to our server."""

import pytest
import requests
from aiohttp import web

from monitor.alerts.compose import notice_message
from monitor.alerts.receivers.base import DeliveryError
from tests.alerts.samples import (
    BASE,
    ONSET,
    bad_play,
    firing,
    huge,
    message_of,
    notice,
    receiver,
    resolved,
)


@pytest.fixture(autouse=True)
def only_loopback(server, monkeypatch):
    send = requests.Session.send

    def redirected(session, request, **options):
        request.url = server.url + request.path_url
        return send(session, request, **options | {"proxies": {}})

    monkeypatch.setattr(requests.Session, "send", redirected)
    monkeypatch.setattr("apprise.URLBase.throttle", lambda *_, **__: None)


async def sent(server, url, *messages):
    for message in messages:
        await receiver("apprise", url=url).send(message)
    return [seen.json for seen in server.requests]


async def test_a_service_gets_the_title_the_text_and_the_state(server):
    opened, closed = await sent(server, "json://127.0.0.1/hook", firing(), resolved())

    assert opened["title"].startswith("[Regression] support: address/move fell")
    assert "botcanary replay bad1" in opened["message"]
    assert (opened["type"], closed["type"]) == ("failure", "success")


async def test_a_refusal_is_an_error_that_gives_the_status(server):
    server.handler = lambda seen: web.Response(status=503)

    with pytest.raises(DeliveryError, match="503"):
        await sent(server, "json://127.0.0.1/hook", firing())


async def test_a_reply_mentions_nobody(server):
    message = message_of(notice(), bad_play("@everyone <@123> <!channel>"))

    [post] = await sent(server, f"discord://{'1' * 18}/{'t' * 64}?format=markdown", message)

    assert "everyone" in str(post)
    assert not any(mention in str(post) for mention in ("@everyone", "<@123", "<!channel"))


async def test_the_largest_incident_fits_a_teams_card_and_keeps_its_link(server):
    await sent(server, "workflows://127.0.0.1:443/flow123/signature123", huge())

    [seen] = server.requests
    assert len(seen.body) < 28_000
    assert b"/incidents/inc1" in seen.body


@pytest.mark.parametrize(
    ("url", "key", "action", "actions"),
    [
        ("pagerduty://routing@apikey", "dedup_key", "event_action", ["trigger", "resolve"]),
        ("splunk://routing@apikey", "entity_id", "message_type", ["CRITICAL", "RECOVERY"]),
    ],
)
async def test_a_paging_service_resolves_the_page_of_that_incident(
    server, url, key, action, actions
):
    first, other, closing = await sent(server, url, firing(), firing(id="inc2"), resolved())

    assert first[key] == closing[key] != other[key]
    assert [first[action], closing[action]] == actions


def test_a_paging_service_gets_nothing_that_would_stay_open():
    spent = notice_message("the day's LLM budget is spent", BASE, ONSET)

    assert not receiver("apprise", url="pagerduty://routing@apikey").wants(spent)
    assert receiver("apprise", url="json://127.0.0.1/hook").wants(spent)
