"""The whole message as JSON."""

import hmac
import time

from pydantic import Field

from monitor.alerts import text
from monitor.alerts.message import Message
from monitor.alerts.receivers.http import HttpReceiver, deliver
from monitor.config.values import Text
from monitor.net.access import Url
from monitor.net.request import Request


class Webhook(HttpReceiver):
    url: Url = Field(description="Gets a POST with JSON.")
    secret: Text | None = Field(None, description="Signs each request with HMAC-SHA256.")

    async def send(self, message: Message) -> None:
        # Not `text`: chat tools would show that key as markup, and obey the mentions in it.
        payload = message.as_json() | {"description": text.whole(message)}
        request = Request.json("POST", self.url, payload)
        request.headers["x-botcanary-event-id"] = message.event_id
        if self.secret:
            sent_at = str(int(time.time()))
            signed = f"{sent_at}.".encode() + request.body
            digest = hmac.digest(self.secret.encode(), signed, "sha256").hex()
            request.headers["x-botcanary-timestamp"] = sent_at
            request.headers["x-botcanary-signature"] = f"sha256={digest}"
        await deliver(self, request)
