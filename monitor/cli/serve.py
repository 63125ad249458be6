"""`botcanary serve`."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from monitor.cli import common
from monitor.cli.stored import reporting_store_errors
from monitor.config import secrets
from monitor.daemon import logs, once
from monitor.daemon.daemon import Daemon
from monitor.daemon.serving import CannotListenError, Server
from monitor.net.access import check_url
from monitor.records.outcomes import Outcome, PlayError
from monitor.store.errors import StoreError

log = logging.getLogger(__name__)

# The longest that the store's and the page's threads keep the event loop from a bot's reply.
_SWITCH_SECONDS = 0.0005


def serve(
    config: common.ConfigOption = common.DEFAULT_CONFIG,
    only_once: Annotated[
        bool, typer.Option("--once", help="Play the suites that are due, then exit. For cron.")
    ] = False,
    textfile: Annotated[
        Path | None, typer.Option(help="With --once: write the metrics to this file.")
    ] = None,
    pushgateway: Annotated[
        str | None,
        typer.Option(
            envvar="BOTCANARY_PUSHGATEWAY", metavar="URL", help="With --once: push the metrics."
        ),
    ] = None,
    log_format: Annotated[
        Literal["text", "json"], typer.Option(envvar="BOTCANARY_LOG_FORMAT")
    ] = "text",
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], typer.Option(envvar="BOTCANARY_LOG_LEVEL")
    ] = "info",
) -> None:
    """Play suites on their schedules, export metrics and alert.

    SIGHUP, or a change to any of its files, reloads the configuration. With --once it exits 1 while
    an incident is open, and 3 if it could not tell or could not report.
    """
    if (textfile or pushgateway) and not only_once:
        common.stop("--textfile and --pushgateway go with --once; the daemon has /metrics")
    if pushgateway:
        try:
            secrets.register_url(check_url(pushgateway))
        except ValueError as error:
            common.stop(f"--pushgateway: {error}")
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # by default it would end a start that is slow
    logs.configure(log_level, as_json=log_format == "json")
    with common.reporting_bad_input(), reporting_store_errors():
        daemon = Daemon(config)
        if only_once:
            raise typer.Exit(
                common.run_async(_until_signalled(_once(daemon, textfile, pushgateway)))
            )
        common.run_async(run_server(Server(daemon), asyncio.Event()))


def on_termination(callback: Callable[[], object]) -> None:
    for each in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(each, callback)


async def run_server(server: Server, stop: asyncio.Event) -> None:
    asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, server.daemon.reloader.ask)
    on_termination(stop.set)
    sys.setswitchinterval(_SWITCH_SECONDS)
    async with server.daemon:
        gc.freeze()  # a full collection over all cases and libraries would stall the loop
        try:
            await server.run(stop)
        except CannotListenError as error:
            common.stop(str(error))


async def _until_signalled(work: Coroutine[Any, Any, int]) -> int:
    task = asyncio.ensure_future(work)
    on_termination(task.cancel)
    await asyncio.wait([task])
    return common.EXIT_INCONCLUSIVE if task.cancelled() else task.result()


async def _once(daemon: Daemon, textfile: Path | None, pushgateway: str | None) -> int:
    async with daemon:
        try:
            overview = await once.run_once(daemon)
        except StoreError:
            raise
        except Exception:  # Python's own exit code would read as an open incident
            log.exception("a fault in botcanary ended this round")
            return common.EXIT_INCONCLUSIVE
        finally:
            exported = await _export(daemon, textfile, pushgateway)
    if overview.incidents:
        return common.EXIT_FAILED
    is_blind = any(s.summary.latest[Outcome.INCONCLUSIVE] for s in overview.suites if not s.pause)
    return common.EXIT_INCONCLUSIVE if is_blind or overview.backlog or not exported else 0


async def _export(daemon: Daemon, textfile: Path | None, pushgateway: str | None) -> bool:
    metrics = await daemon.metrics() if textfile or pushgateway else b""
    try:
        if textfile:
            once.write_textfile(textfile, metrics)
        if pushgateway:
            await once.push(pushgateway, metrics)
    except (OSError, PlayError) as error:
        log.error("the metrics could not be exported: %s", error)
        return False
    return True
