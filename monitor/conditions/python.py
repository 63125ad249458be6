"""The condition that calls a function from an installed package."""

import asyncio
import inspect
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from copy import deepcopy
from functools import cache
from importlib.metadata import entry_points
from typing import Any, Self

from pydantic import Field, model_validator

from monitor.conditions.base import Consulted, Finding, Scene
from monitor.config.model import unknown
from monitor.config.templates import JsonTemplate
from monitor.config.values import Duration, format_duration
from monitor.records.outcomes import PlayError, Reason

ENTRY_POINTS = "botcanary.python"


class Python(Consulted):
    """A function from an installed package decides."""

    shorthand = "name"

    name: str = Field(description=f"An entry point in the group `{ENTRY_POINTS}`.")
    args: dict[str, JsonTemplate] = Field({}, description="Its keyword arguments.")
    timeout: Duration = Field(10, gt=0, description="After this long it counts as undecided.")

    @model_validator(mode="after")
    def _can_be_called(self) -> Self:
        try:
            inspect.signature(_function(self.name)).bind("reply", **self.args)
        except TypeError as error:
            raise ValueError(f"`{self.name}` does not take these `args`: {error}") from None
        return self

    @classmethod
    async def consult(cls, conditions: Sequence[Self], scene: Scene) -> list[Finding]:
        return await asyncio.gather(*(condition._call(scene) for condition in conditions))

    async def _call(self, scene: Scene) -> Finding:
        try:
            args = {name: value.fill(scene.variables) for name, value in self.args.items()}
            async with asyncio.timeout(self.timeout):
                function = _function(self.name)
                answer = await _in_own_thread(lambda: function(deepcopy(scene.reply), **args))
                if inspect.isawaitable(answer):
                    answer = await answer
        except PlayError as error:
            return Finding.undecided(error)
        except TimeoutError:
            return self._broken(f"did not return within {format_duration(self.timeout)}")
        except (Exception, SystemExit) as error:
            return self._broken(f"raised {type(error).__name__}: {error}")
        match answer:
            case bool():
                return Finding(answer, f"`{self.name}` returned {answer}")
            case (bool() as held, str() as observed):
                return Finding(held, observed)
        return self._broken("returned neither a bool nor (bool, text)")

    def _broken(self, how: str) -> Finding:
        return Finding(None, f"`{self.name}` {how}", Reason.INTERNAL)


def _in_own_thread(work: Callable[[], Any]) -> "asyncio.Future[Any]":
    """In a pool, a function that hangs would starve other work and keep the process from ending."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="python condition", daemon=True).start()
    return asyncio.wrap_future(future)


@cache
def _function(name: str) -> Callable[..., Any]:
    """Only what a package registered: a suite file must not be able to call just anything."""
    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        raise ValueError(unknown(f"`{ENTRY_POINTS}` entry point", name, installed.names))
    try:
        function: Callable[..., Any] = installed[name].load()
    except Exception as error:  # another package's code can raise anything
        raise ValueError(f"`{name}` cannot be loaded: {error}") from error
    return function
