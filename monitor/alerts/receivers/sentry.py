"""Sentry events. The SDK's transport hides whether one was accepted, so they go through ours."""

import asyncio
from typing import Any

from pydantic import Field

from monitor.alerts import text
from monitor.alerts.dsn import Dsn
from monitor.alerts.message import Kind, Message
from monitor.alerts.receivers.http import HttpReceiver, deliver
from monitor.net.request import Request
from monitor.records.incidents import Severity
from monitor.records.notifications import Status
from monitor.records.text import one_line

_MAX_MESSAGE = 8192
_MAX_TAG = 200


class Sentry(HttpReceiver):
    dsn: Dsn = Field(description="The project's DSN.")
    environment: str = Field("production", description="Sentry's environment.")

    async def send(self, message: Message) -> None:
        # Importing the SDK takes long enough to show in the bots' latencies.
        await deliver(self, await asyncio.to_thread(self._request, message))

    def _request(self, message: Message) -> Request:
        from sentry_sdk.envelope import Envelope
        from sentry_sdk.utils import Dsn as ParsedDsn

        level = "fatal" if message.severity is Severity.CRITICAL else message.severity.value
        tags = message.labels | {"bot": message.bot, "kind": message.kind, "status": message.status}
        group = message.summary if message.kind is Kind.NOTICE else message.id
        event: Any = {
            "event_id": message.event_id,
            "timestamp": text.timestamp(message.at),
            "platform": "other",
            "logger": "botcanary",
            "level": "info" if message.status is Status.RESOLVED else level,
            "environment": self.environment,
            "logentry": {"formatted": text.whole(message)[:_MAX_MESSAGE]},
            "fingerprint": ["botcanary", group],
            "tags": {name: one_line(value, _MAX_TAG) for name, value in tags.items() if value},
        }
        envelope = Envelope({"event_id": message.event_id})
        envelope.add_event(event)
        auth = ParsedDsn(self.dsn).to_auth("botcanary")
        headers = {
            "content-type": "application/x-sentry-envelope",
            "x-sentry-auth": auth.to_header(),
        }
        return Request("POST", auth.get_api_url(), headers, envelope.serialize())
