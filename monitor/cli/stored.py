"""What the commands that use the store share."""

import getpass
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

import typer

from monitor.alerts.settings import AlertSettings
from monitor.cli import common
from monitor.config.document import Document
from monitor.config.environment import expand
from monitor.config.problems import ConfigError
from monitor.config.values import relative
from monitor.project.loader import load_settings
from monitor.project.settings import Settings
from monitor.store.errors import StoreError, StoreRefusedError
from monitor.store.settings import StoreSettings
from monitor.store.store import Store
from monitor.watch.actions import Act, RefusedError

_NEEDED = ("storage", "maintenance")


class _Essentials(StoreSettings, AlertSettings):
    pass


def stored_settings(config: Path, *, urgent: bool = False) -> Settings | _Essentials:
    """For commands that send nothing, and so need none of the daemon's secrets.

    An `urgent` one also works past a mistake in monitor.yaml, as the running daemon does.
    """
    with common.reporting_bad_input():
        try:
            return load_settings(config, sends_alerts=False)
        except ConfigError as error:
            document = Document(config)
            if document.problems:
                raise
            written = expand(document)
            mistakes = [each for each in error.problems if each not in document.problems]
            needed = {key: written[key] for key in _NEEDED if key in written}
            essentials = document.validate(_Essentials, needed)
            is_unfilled = any(where[0] in _NEEDED for where in document.unfilled)
            if essentials is None or is_unfilled or (mistakes and not urgent):
                raise
            for mistake in mistakes:
                typer.echo(f"ignored: {mistake}", err=True)
            return essentials


@contextmanager
def reporting_store_errors() -> Iterator[None]:
    try:
        yield
    except (StoreRefusedError, RefusedError) as error:
        common.stop(str(error))
    except StoreError as error:
        common.stop(str(error), common.EXIT_INCONCLUSIVE)


@contextmanager
def opened_store(settings: StoreSettings, *, create: bool = False) -> Iterator[Store]:
    with reporting_store_errors(), closing(Store(settings.storage)) as store:
        if store.path and not (create or store.path.exists()):
            hint = (
                f"nothing is stored at {store.path} yet; `botcanary serve` keeps its history there"
            )
            common.stop(hint, common.EXIT_INCONCLUSIVE)
        yield store


def act(reason: str) -> Act:
    author = "the command line"
    with suppress(KeyError, OSError):  # a container's user may have no name
        author = getpass.getuser()
    return Act(author, reason, time.time())


def when(moment: float, now: float) -> str:
    """'14:05:10 (4m ago)', with the date unless it is today's."""
    local, today = (datetime.fromtimestamp(each).astimezone() for each in (moment, now))
    shown = f"{local:%H:%M:%S}" if local.date() == today.date() else f"{local:%Y-%m-%d %H:%M}"
    return f"{shown} ({relative(moment, now)})"
