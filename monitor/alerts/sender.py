"""Delivers what the outbox holds: at least once, in order for each incident."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from pydantic import ValidationError

from monitor.alerts.message import Message
from monitor.alerts.receivers.base import DeliveryError, PartlyDeliveredError, Receiver
from monitor.config.secrets import scrub
from monitor.config.values import format_duration
from monitor.records.notifications import Notification, Status

log = logging.getLogger(__name__)

_LEASE_MARGIN = 5
_MAX_BACKOFF = 120
_MAX_RETRY_AFTER = 3600
_ONE_OFF_PATIENCE = 86400
_REPEAT_RESOLVED_FOR = 300


class Outbox(Protocol):
    """A notification is pending until it is marked sent or given up; then it never changes."""

    async def claim(self, receiver: str, now: float, until: float) -> Notification | None:
        """This receiver's pending notification that has been due longest, now leased.

        Only the first stored of each key's pending ones can be due. A new one is due at once. A
        claimed one is due again at `until`, for this process and for any other.
        """

    async def mark_sent(self, notification: Notification, now: float) -> None: ...

    async def retry(self, notification: Notification, at: float, error: str) -> None:
        """Add one to its `attempts`, and make it due at `at` in place of the lease's end."""

    async def give_up(self, notification: Notification, now: float, error: str) -> None: ...

    async def standing(self, receiver: str, resolved_since: float) -> list[Notification]:
        """Each key's last sent one, if it is firing, or resolved and sent since that time."""


class Sender:
    """One task a receiver, so that a dead one delays no other."""

    def __init__(
        self,
        outbox: Outbox,
        receivers: Iterable[Receiver],
        *,
        clock: Callable[[], float] = time.time,
        poll: float = 3,
    ) -> None:
        self._outbox = outbox
        self._clock = clock
        self._poll = poll
        self._lanes: dict[str, _Lane] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._started = False
        self.swap(receivers)

    def start(self) -> None:
        """Deliver in the background, until `drain`."""
        self._started = True
        for lane in self._lanes.values():
            if not lane.running:
                lane.running = True
                task = asyncio.create_task(lane.run(self._poll))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)

    def wake(self) -> None:
        """Look now, not at the next poll. Call it on the loop, after storing notifications."""
        for lane in self._lanes.values():
            lane.woken.set()

    def swap(self, receivers: Iterable[Receiver]) -> None:
        """Take new settings. A delivery under way is finished with the old ones."""
        old, self._lanes = self._lanes, {}
        for receiver in receivers:
            lane = old.pop(receiver.name, None) or _Lane(receiver, self._outbox, self._clock)
            lane.receiver = receiver
            self._lanes[receiver.name] = lane
        for lane in old.values():
            lane.is_retired = True  # its queue may pass to another receiver
            lane.stop()
        if self._started:
            self.start()
            self.wake()

    async def drain(self, limit: float) -> None:
        """Try what is due, for at most `limit` seconds, and stop. The rest stays in the outbox.

        It needs no `start`, and leaves nothing running.
        """
        self._started = False
        lanes, running = list(self._lanes.values()), list(self._tasks)
        for lane in lanes:
            lane.stop()
        with suppress(TimeoutError):
            async with asyncio.timeout(limit):
                await asyncio.gather(*running, *(lane.work() for lane in lanes))
        # A cancelled `gather` does not wait for the slower of its tasks.
        await asyncio.gather(*running, return_exceptions=True)


async def attempt(receiver: Receiver, sending: Awaitable[None]) -> DeliveryError | None:
    """What went wrong, if anything. A plug-in's receiver may hang, or raise anything."""
    try:
        async with asyncio.timeout(receiver.timeout + 1):
            await sending
    except DeliveryError as error:
        return error
    except TimeoutError:
        return DeliveryError(f"no answer within {format_duration(receiver.timeout)}")
    except Exception as error:
        log.exception("the receiver %s crashed", receiver.name)
        return DeliveryError(f"a fault in botcanary or a plug-in ({type(error).__name__})")
    return None


@dataclass(frozen=True, slots=True)
class _Span:
    """A wait with a start, so that a clock which is set back ends it instead of stretching it."""

    start: float
    seconds: float

    def __contains__(self, now: float) -> bool:
        return self.start <= now < self.start + self.seconds


class _Lane:
    """The deliveries to one receiver, one at a time."""

    def __init__(self, receiver: Receiver, outbox: Outbox, clock: Callable[[], float]) -> None:
        self.receiver = receiver
        self.running = self.is_retired = False
        self.woken = asyncio.Event()
        self._outbox = outbox
        self._clock = clock
        self._busy = asyncio.Lock()
        self._quiet = self._resent = _Span(0, 0)
        self._outbox_failed = False

    async def run(self, poll: float) -> None:
        while self.running:
            self.woken.clear()
            await self.work()
            with suppress(TimeoutError):
                async with asyncio.timeout(min(poll, self.receiver.resend_interval() or poll)):
                    await self.woken.wait()

    def stop(self) -> None:
        self.running = False
        self.woken.set()

    async def work(self) -> None:
        """Send until nothing is due."""
        async with self._busy:
            try:
                while not self.is_retired and self._clock() not in self._quiet:
                    if not await self._deliver_next():
                        await self._resend()
                        break
            except Exception as error:
                if not self._outbox_failed:
                    why = scrub(str(error).partition("\n")[0])
                    log.error("the outbox of %s cannot be used: %s", self.receiver.name, why)
                self._outbox_failed = True
            else:
                self._outbox_failed = False

    async def _deliver_next(self) -> bool:
        receiver, now = self.receiver, self._clock()
        due = await self._outbox.claim(receiver.name, now, now + receiver.timeout + _LEASE_MARGIN)
        if due is None:
            return False
        try:
            # `include_replies` may have been withdrawn since it was stored.
            message = receiver.visible(Message.from_json(due.message))
        except ValidationError:
            await self._give_up(due, "the stored message cannot be read")
            return True
        error = await attempt(receiver, receiver.send(message))
        if error is None or isinstance(error, PartlyDeliveredError):
            await self._outbox.mark_sent(due, self._clock())
            but = f", except {error}" if error else ""
            log.info("told %s: %s (%s)%s", receiver.name, message.summary, message.status, but)
        elif _is_hopeless(message, error, self._clock()):
            await self._give_up(due, str(error))
        else:
            await self._retry(due, error)
        await asyncio.sleep(receiver.spacing())
        return True

    async def _retry(self, due: Notification, error: DeliveryError) -> None:
        backoff = min(2 ** min(due.attempts, 10), _MAX_BACKOFF) * random.uniform(0.8, 1)
        delay = max(backoff, self._keep_quiet(error))
        await self._outbox.retry(due, self._clock() + delay, str(error))
        asyncio.get_running_loop().call_later(delay + 0.01, self.woken.set)
        log.warning(
            "could not tell %s, trying again in %s: %s", due.receiver, format_duration(delay), error
        )

    async def _give_up(self, due: Notification, why: str) -> None:
        await self._outbox.give_up(due, self._clock(), why)
        log.error("gave up telling %s of event %s: %s", due.receiver, due.event_id, why)

    def _keep_quiet(self, error: DeliveryError) -> float:
        """Retry-After speaks for the whole receiver, not for one incident."""
        asked = min(error.retry_after or 0, _MAX_RETRY_AFTER)
        self._quiet = _Span(self._clock(), asked)
        return asked

    async def _resend(self) -> None:
        receiver, now = self.receiver, self._clock()
        interval = receiver.resend_interval()
        if interval is None or now in self._resent:
            return
        since = now - max(_REPEAT_RESOLVED_FOR, 2 * interval)
        standing = await self._outbox.standing(receiver.name, since)
        self._resent = _Span(now, interval)
        messages = [receiver.visible(Message.from_json(each.message)) for each in standing]
        if messages and (error := await attempt(receiver, receiver.resend(messages))):
            self._keep_quiet(error)
            log.warning("could not repeat the open incidents to %s: %s", receiver.name, error)


def _is_hopeless(message: Message, error: DeliveryError, now: float) -> bool:
    """Never an opening or a resolution: even a 400 can be a wrong key, which a reload fixes."""
    if message.status is Status.INFO:
        return now - message.at > _ONE_OFF_PATIENCE
    # A reminder that the receiver cannot digest would hold back the resolution behind it.
    return message.reminder and error.malformed
