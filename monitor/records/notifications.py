"""One message on its way to one receiver. Times are Unix seconds."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Status(StrEnum):
    FIRING = "firing"
    RESOLVED = "resolved"
    INFO = "info"  # said once, with nothing to resolve


@dataclass(slots=True)
class Notification:
    """Unique by `event_id` and `receiver`."""

    event_id: str
    receiver: str
    key: str  # those of one key and receiver go out in the order stored; an incident's id
    status: Status
    kind: str  # an incident's kind, or change, notice or test
    created_at: float
    message: dict[str, Any]  # plain JSON
    attempts: int = 0  # how many have failed
