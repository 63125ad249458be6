"""What the commands that use the store share."""

import getpass
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime

from monitor.cli import common
from monitor.config.values import relative
from monitor.project.settings import Settings
from monitor.store.errors import StoreError, StoreRefusedError
from monitor.store.store import Store
from monitor.watch.actions import Act, RefusedError


@contextmanager
def reporting_store_errors() -> Iterator[None]:
    try:
        yield
    except (StoreRefusedError, RefusedError) as error:
        common.stop(str(error))
    except StoreError as error:
        common.stop(str(error), common.EXIT_INCONCLUSIVE)


@contextmanager
def opened_store(settings: Settings, *, create: bool = False) -> Iterator[Store]:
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
