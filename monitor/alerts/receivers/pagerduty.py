"""PagerDuty's Events API v2."""

from typing import Any

from pydantic import Field

from monitor.alerts import text
from monitor.alerts.message import Message
from monitor.alerts.receivers.http import HttpReceiver, deliver
from monitor.config.values import Text
from monitor.net.access import Url
from monitor.net.request import Request
from monitor.records.notifications import Status


class PagerDuty(HttpReceiver):
    routing_key: Text = Field(description="The integration key of an Events API v2 integration.")
    url: Url = Field(
        "https://events.pagerduty.com",
        description="For an account in the EU, https://events.eu.pagerduty.com.",
    )

    async def send(self, message: Message) -> None:
        # What nothing would resolve goes in as a change event, which pages nobody.
        path = "/v2/change/enqueue" if message.status is Status.INFO else "/v2/enqueue"
        url = self.url.rstrip("/").removesuffix("/v2/enqueue") + path
        event = {"routing_key": self.routing_key, **_event(message)}
        await deliver(self, Request.json("POST", url, event))


def _event(message: Message) -> dict[str, Any]:
    key = f"botcanary-{message.id}"
    if message.status is Status.RESOLVED:
        return {"event_action": "resolve", "dedup_key": key}
    links = [{"href": message.url, "text": "Open in botcanary"}]
    links += [{"href": book, "text": "Runbook"} for book in message.runbooks if text.is_link(book)]
    payload = {
        "summary": text.title(message),
        "source": message.bot or "botcanary",
        "timestamp": text.timestamp(message.at),
        "custom_details": {"description": text.body(message), "labels": message.labels},
    }
    if message.status is Status.INFO:
        return {"payload": payload, "links": links}
    return {
        "event_action": "trigger",
        "dedup_key": key,
        "payload": payload | {"severity": message.severity, "class": message.kind},
        "links": links,
        "client": "botcanary",
        "client_url": message.url,
    }
