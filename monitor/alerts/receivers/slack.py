"""A Slack incoming webhook."""

from html import escape
from typing import Any

from pydantic import Field

from monitor.alerts import text
from monitor.alerts.message import Message
from monitor.alerts.receivers.http import HttpReceiver, deliver
from monitor.net.access import Url
from monitor.net.request import Request
from monitor.records.notifications import Status

_MAX_SECTION = 3000
_EMOJI = {Status.FIRING: "🔴", Status.RESOLVED: "✅", Status.INFO: "ℹ️"}


class Slack(HttpReceiver):
    url: Url = Field(description="The incoming webhook's URL.")

    async def send(self, message: Message) -> None:
        title = f"{_EMOJI[message.status]} {text.title(message)}"
        blocks = [_plain(each) for each in (title, *text.paragraphs(message))]
        blocks.append(_links(message))
        # `text` is what a phone's notification shows.
        payload = {"text": _escape(title), "mrkdwn": False, "blocks": blocks}
        await deliver(self, Request.json("POST", self.url, payload))


def _escape(words: str) -> str:
    return escape(words, quote=False)


def _plain(words: str) -> dict[str, Any]:
    """Plain text, in which a quoted reply can neither format, link nor mention."""
    shown = _escape(words)
    if len(shown) > _MAX_SECTION:
        cut = shown[: _MAX_SECTION - 1]
        shown = (cut.rpartition("&")[0] if "&" in cut[-4:] else cut) + "…"
    return {"type": "section", "text": {"type": "plain_text", "text": shown, "emoji": False}}


def _links(message: Message) -> dict[str, Any]:
    """A URL in plain text cannot be clicked."""
    links = [(message.url, "Open in botcanary")]
    if message.status is Status.FIRING:
        seen = [detail.evidence for detail in message.details if detail.evidence]
        links += [(each.url, "Failed conversation") for each in seen[:1]]
        links += [(book, "Runbook") for book in message.runbooks if text.is_link(book)]
    marked = (f"<{_escape(url).replace('|', '%7C')}|{label}>" for url, label in links)
    elements = [
        {"type": "mrkdwn", "text": link, "verbatim": True}
        for link in marked
        if len(link) <= _MAX_SECTION
    ]
    return {"type": "context", "elements": elements}
