"""The sender's Outbox, in memory."""

from dataclasses import dataclass, replace

from monitor.alerts.routing import route
from monitor.records.notifications import Notification, Status


@dataclass
class Row:
    notification: Notification
    state: str = "pending"
    due: float = 0
    error: str = ""
    done_at: float = 0


class MemoryOutbox:
    def __init__(self):
        self.rows = []

    def add(self, receivers, *messages):
        self.rows += [Row(each) for message in messages for each in route(message, receivers)]

    @property
    def states(self):
        return [row.state for row in self.rows]

    async def claim(self, receiver, now, until):
        heads = {row.notification.key: row for row in reversed(self._of(receiver, "pending"))}
        row = min(reversed(heads.values()), key=lambda row: row.due, default=None)
        if row is None or row.due > now:
            return None
        row.due = until
        return replace(row.notification)

    async def mark_sent(self, notification, now):
        row = self._row(notification)
        row.state, row.done_at = "sent", now

    async def retry(self, notification, at, error):
        row = self._row(notification)
        row.due, row.error = at, error
        row.notification.attempts += 1

    async def give_up(self, notification, now, error):
        row = self._row(notification)
        row.state, row.error = "given up", error

    async def standing(self, receiver, resolved_since):
        last = {row.notification.key: row for row in self._of(receiver, "sent")}
        return [
            row.notification
            for row in last.values()
            if row.notification.status is Status.FIRING
            or (row.notification.status is Status.RESOLVED and row.done_at >= resolved_since)
        ]

    def _of(self, receiver, state):
        return [r for r in self.rows if (r.notification.receiver, r.state) == (receiver, state)]

    def _row(self, notification):
        rows = self._of(notification.receiver, "pending")
        return next(row for row in rows if row.notification.event_id == notification.event_id)
