"""Who gets a message."""

from collections.abc import Collection, Iterable

from monitor.alerts.message import Message
from monitor.alerts.receivers.base import Receiver
from monitor.records.notifications import Notification, Status


def route(
    message: Message, receivers: Iterable[Receiver], told: Collection[str] | None = None
) -> list[Notification]:
    """A notification for each receiver that wants the message, holding only what it may see.

    `told` names the receivers that were told of this incident. If it is given, the resolution
    goes to exactly those, even if their routing has been edited since.
    """
    if message.status is Status.RESOLVED and told is not None:
        chosen = [receiver for receiver in receivers if receiver.name in told]
    else:
        chosen = [receiver for receiver in receivers if receiver.wants(message)]
    return [
        Notification(
            event_id=message.event_id,
            receiver=receiver.name,
            key=message.id,
            status=message.status,
            kind=message.kind.value,
            created_at=message.at,
            message=receiver.visible(message).as_json(),
        )
        for receiver in chosen
    ]
