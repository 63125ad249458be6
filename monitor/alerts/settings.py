"""The top-level keys of monitor.yaml that say who is told what."""

from itertools import count

from pydantic import Field, field_validator

from monitor.alerts.dsn import Dsn
from monitor.alerts.maintenance import Window
from monitor.alerts.receivers.base import Receiver
from monitor.alerts.receivers.registry import AnyReceiver
from monitor.config.model import Model, invalid
from monitor.config.values import Duration, OneOrMore
from monitor.net.access import Access, Url


class SentrySettings(Model):
    shorthand = "dsn"

    dsn: Dsn = Field(description="The project's DSN.")
    environment: str = Field("production", description="Sentry's environment.")
    check_ins: bool = Field(True, description="Whether each suite checks in to a cron monitor.")
    check_in_margin: Duration = Field(
        300, ge=60, description="How late a run may start before Sentry counts it as missed."
    )


class Heartbeat(Access):
    shorthand = "url"

    url: Url = Field(description="Gets a GET after a scheduled run has been stored.")
    every: Duration = Field(60, ge=1, description="The shortest time between two of them.")


class AlertSettings(Model):
    alerts: OneOrMore[AnyReceiver] = Field([], description="Who is told of incidents.")
    sentry: SentrySettings | None = Field(
        None, description="Gets botcanary's own crashes, and a check-in for each suite."
    )
    heartbeat: Heartbeat | None = Field(
        None, description="A dead man's switch: a URL that is called while runs take place."
    )
    maintenance: OneOrMore[Window] = Field([], description="When incidents are muted.")

    @field_validator("alerts")
    @classmethod
    def _named(cls, receivers: list[Receiver]) -> list[Receiver]:
        """A default name comes from the type, since the URL is what gets fixed and rotated."""
        taken: set[str] = set()
        for n, receiver in enumerate(receivers):
            if receiver.name and receiver.name in taken:
                raise invalid([((n, "name"), f"another receiver is called `{receiver.name}` too")])
            taken.add(receiver.name)
        named = []
        for receiver in receivers:
            defaults = (receiver.type + (f"-{n}" if n > 1 else "") for n in count(1))
            name = receiver.name or next(each for each in defaults if each not in taken)
            taken.add(name)
            named.append(receiver.model_copy(update={"name": name}))
        return named
