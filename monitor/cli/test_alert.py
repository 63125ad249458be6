"""`botcanary test-alert`."""

import asyncio
import signal
import time
from contextlib import suppress
from typing import Annotated

import typer

from monitor.alerts.compose import trial_message
from monitor.alerts.message import Message
from monitor.alerts.receivers.base import DeliveryError, PartlyDeliveredError, Receiver
from monitor.alerts.sender import attempt
from monitor.cli import common
from monitor.config.model import unknown
from monitor.config.values import parse_duration
from monitor.project.loader import Loader
from monitor.records.notifications import Status

_RETRIES = 2
_MAX_PAUSE = 30


def test_alert(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="RECEIVER", help="By default all of them.")
    ] = None,
    hold: Annotated[
        str, typer.Option(metavar="DURATION", help="How long the alert stays open, such as 1m.")
    ] = "0",
    config: common.ConfigOption = common.DEFAULT_CONFIG,
) -> None:
    """Send a test alert to every receiver, whatever its routing, and resolve it again."""
    try:
        seconds = parse_duration(hold)
    except ValueError as error:
        common.stop(f"--hold: {error}")
    with common.reporting_bad_input():
        settings = Loader(config).settings()
    known = {receiver.name: receiver for receiver in settings.alerts}
    if not known:
        common.stop(f"{config} has no `alerts`, so nobody would be told of an incident.")
    for name in names or ():
        if name not in known:
            common.stop(unknown("receiver", name, known))
    chosen = [known[name] for name in dict.fromkeys(names or known)]
    if not common.run_async(_try_all(chosen, settings.base_url, seconds)):
        raise typer.Exit(common.EXIT_FAILED)


async def _try_all(receivers: list[Receiver], base_url: str, hold: float) -> bool:
    since, released = time.time(), asyncio.Event()
    # An interruption only ends the hold, since leaving at once would leave pages open.
    for interruption in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(interruption, released.set)
    trials = (_try(each, base_url, since, hold, released) for each in receivers)
    return all(await asyncio.gather(*trials))


async def _try(
    receiver: Receiver, base_url: str, since: float, hold: float, released: asyncio.Event
) -> bool:
    firing = trial_message(Status.FIRING, base_url, since, since)
    error = await attempt(receiver, receiver.send(firing))
    fired = error is None or isinstance(error, PartlyDeliveredError)
    if fired and hold:
        _show("firing", "yellow", receiver, "Ctrl-C resolves it early")
        with suppress(TimeoutError):
            await asyncio.wait_for(released.wait(), hold)
    # Also after a failure: an alert that timed out may have arrived all the same.
    resolved = trial_message(Status.RESOLVED, base_url, since, time.time())
    left_open = await _resolve(receiver, resolved, _RETRIES if fired else 0)
    if fired and left_open:
        error = DeliveryError(f"the alert is still open, so close it by hand: {left_open}")
    if error:
        _show("FAILED", "red", receiver, str(error))
    else:
        _show("ok", "green", receiver, "accepted the alert and its resolution")
    return error is None


async def _resolve(receiver: Receiver, resolved: Message, retries: int) -> DeliveryError | None:
    error = await attempt(receiver, receiver.send(resolved))
    if error is None or isinstance(error, PartlyDeliveredError):
        return None
    if not retries:
        return error
    await asyncio.sleep(min(1 if error.retry_after is None else error.retry_after, _MAX_PAUSE))
    return await _resolve(receiver, resolved, retries - 1)


def _show(result: str, colour: str, receiver: Receiver, why: str) -> None:
    typer.echo(f"{typer.style(f'{result:<6}', fg=colour, bold=True)} {receiver.name}: {why}")
