"""Teams, mail, Telegram and every other service that Apprise has a URL for."""

import asyncio
import logging
import re
from functools import lru_cache
from typing import Any

from pydantic import Field, ValidationInfo, field_validator

from monitor.alerts import text
from monitor.alerts.message import Kind, Message
from monitor.alerts.receivers.base import DeliveryError, Receiver
from monitor.config.values import Duration, Origin
from monitor.records.notifications import Status

_TYPES = {Status.FIRING: "failure", Status.RESOLVED: "success", Status.INFO: "info"}
_MENTION = re.compile(r"@(?=[\w&])|<(?=[!#])")


class Apprise(Receiver):
    url: str = Field(description="One Apprise URL, such as tgram://TOKEN/CHAT.")
    timeout: Duration = Field(30, gt=0, le=300, description="For one attempt to deliver.")

    @field_validator("url")
    @classmethod
    def _is_usable(cls, url: str, info: ValidationInfo) -> str:
        if isinstance(info.context, Origin) and not info.context.sends_alerts:
            return url  # Apprise takes long to import
        # An unset variable is reported by itself.
        if "${" not in url and _service(url) is None:
            raise ValueError("Apprise does not know this URL's scheme, or a part of it is missing")
        return url

    def wants(self, message: Message) -> bool:
        """A paging service would open a page for a one-off message, and nothing would close it."""
        is_one_off = message.status is Status.INFO
        return super().wants(message) and not (is_one_off and _pages(_service(self.url)))

    async def send(self, message: Message) -> None:
        await asyncio.to_thread(self._notify, message)

    def _notify(self, message: Message) -> None:
        import apprise

        service = _service(self.url)
        title, body = text.title(message), text.body(message)
        if _pages(service):
            # They match a resolution to its page by the title, or by one of these attributes.
            title, body = _lasting_title(message), text.whole(message)
            service.action = "map"
            for name in ("alias", "entity_id"):
                if hasattr(service, name):
                    setattr(service, name, f"botcanary-{message.id}")
        with apprise.Apprise(service).notify(
            _without_mentions(body),
            _without_mentions(title),
            notify_type=_TYPES[message.status],
            body_format="text",
            timeout=self.timeout,
        ) as result:
            if not result:
                said = " ".join(entry.message for entry in result.logs())
                raise DeliveryError(said or f"Apprise reports {result.status.name.lower()}")


@lru_cache(maxsize=256)
def _service(url: str) -> Any:
    """Kept, because some services remember the pages that they opened."""
    import apprise

    # Its log lines can hold the URL. What matters in them comes back with the result.
    logging.getLogger("apprise").propagate = False
    return apprise.Apprise.instantiate(url)


def _pages(service: Any) -> bool:
    return "map" in service.template_args.get("action", {}).get("values", ())


def _lasting_title(message: Message) -> str:
    about = "a test" if message.kind is Kind.TEST else f"{message.kind} on {message.bot}"
    return f"botcanary: {about} ({message.id})"


def _without_mentions(words: str) -> str:
    """A zero-width space keeps a quoted @everyone or <!channel> from calling anybody."""
    return _MENTION.sub("\\g<0>\u200b", words)
