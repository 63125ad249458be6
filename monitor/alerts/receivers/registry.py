"""Every receiver type."""

from typing import Annotated

from monitor.alerts.receivers.base import Receiver
from monitor.config.registry import Registry

RECEIVER_TYPES: Registry[Receiver] = Registry(
    "receiver type",
    {
        "webhook": "monitor.alerts.receivers.webhook:Webhook",
        "alertmanager": "monitor.alerts.receivers.alertmanager:Alertmanager",
        "pagerduty": "monitor.alerts.receivers.pagerduty:PagerDuty",
        "slack": "monitor.alerts.receivers.slack:Slack",
        "sentry": "monitor.alerts.receivers.sentry:Sentry",
        "apprise": "monitor.alerts.receivers.apprise:Apprise",
    },
    plugins="botcanary.receivers",
)

AnyReceiver = Annotated[Receiver, RECEIVER_TYPES]
