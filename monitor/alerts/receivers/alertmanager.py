"""Alertmanager's v2 API. It keeps alerts in memory only, so open ones are sent again and again."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any, Self

from pydantic import Field, model_validator

from monitor.alerts import text
from monitor.alerts.message import Message
from monitor.alerts.receivers.base import DeliveryError, PartlyDeliveredError
from monitor.alerts.receivers.http import HttpReceiver, deliver
from monitor.config.values import Duration, OneOrMore
from monitor.net.access import Url
from monitor.net.request import Request
from monitor.records.notifications import Status

_PATH = "/api/v2/alerts"
_ONE_OFF_LIFETIME = 600  # longer than the usual `group_wait` and `group_interval`


class Alertmanager(HttpReceiver):
    url: OneOrMore[Url] = Field(
        min_length=1, description="The base URL of every peer; not a load balancer's."
    )
    resend_every: Duration = Field(60, ge=1, description="How often open incidents are repeated.")
    expires_after: Duration = Field(
        2 * 86400, description="How long an alert stays firing if botcanary falls silent."
    )

    @model_validator(mode="after")
    def _outlasts_the_gaps(self) -> Self:
        if self.expires_after < 2 * self.resend_every:
            raise ValueError("`expires_after` has to be at least twice `resend_every`")
        return self

    def resend_interval(self) -> float:
        return self.resend_every

    async def send(self, message: Message) -> None:
        await self.resend([message])

    async def resend(self, messages: Sequence[Message]) -> None:
        alerts = [self._alert(message) for message in messages]
        results = await asyncio.gather(*(self._post(peer, alerts) for peer in self.url))
        errors = {n: error for n, error in enumerate(results, 1) if error}
        if not errors:
            return
        if len(results) == 1:
            raise errors[1]
        why = "; ".join(f"peer {n}: {error}" for n, error in errors.items())
        if len(errors) < len(results):
            raise PartlyDeliveredError(why)
        raise DeliveryError(why, retry_after=min(e.retry_after or 0 for e in errors.values()))

    async def _post(self, peer: str, alerts: list[dict[str, Any]]) -> DeliveryError | None:
        base, mark, query = peer.partition("?")
        url = base.rstrip("/").removesuffix(_PATH) + _PATH + mark + query
        try:
            await deliver(self, Request.json("POST", url, alerts))
        except DeliveryError as error:
            return error
        return None

    def _alert(self, message: Message) -> dict[str, Any]:
        ends_at = {
            Status.FIRING: time.time() + self.expires_after,
            Status.RESOLVED: message.at,
            Status.INFO: time.time() + _ONE_OFF_LIFETIME,
        }[message.status]
        # The labels are the alert's identity, so they hold nothing that can change.
        labels = message.labels | {
            "alertname": f"Botcanary{message.kind.capitalize()}",
            "kind": message.kind,
            "severity": message.severity,
            "bot": message.bot,
            "incident": message.id,
        }
        annotations = {
            "summary": message.summary,
            "description": text.body(message),
            "runbook_url": next((book for book in message.runbooks if text.is_link(book)), None),
        }
        return {
            "labels": {name: value for name, value in labels.items() if value},
            "annotations": {name: value for name, value in annotations.items() if value},
            "startsAt": text.timestamp(min(message.since, ends_at)),
            "endsAt": text.timestamp(ends_at),
            "generatorURL": message.url,
        }
