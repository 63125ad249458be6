"""Plays cases. `run`, `serve`, `chat` and `replay` all come through here."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from monitor.bots.base import BotSettings, Conversation
from monitor.config.secrets import scrub
from monitor.config.templates import Variables, names_in
from monitor.net.backends import Backend, BackendSettings
from monitor.net.client import Client
from monitor.records.outcomes import Outcome, PlayError, Reason
from monitor.records.plays import Play
from monitor.runner.coordination import Coordination
from monitor.runner.redaction import redact_play
from monitor.runner.script import Script
from monitor.runner.session import Session
from monitor.runner.steps import set_up, tear_down
from monitor.runner.variables import PlayVariables, new_id

if TYPE_CHECKING:
    from monitor.llm.client import Llm

log = logging.getLogger(__name__)


class Runner:
    """Owns the connections of one configuration; close it when that is replaced."""

    def __init__(
        self,
        bots: Mapping[str, BotSettings],
        backends: Mapping[str, BackendSettings],
        llm: "Llm | None" = None,
        coordination: Coordination | None = None,
    ) -> None:
        self.llm = llm
        self._bots = bots
        self._clients = {name: Client(settings) for name, settings in bots.items()}
        self._backends = {name: Backend(settings) for name, settings in backends.items()}
        self._coordination = coordination or Coordination()

    async def aclose(self) -> None:
        for client in (*self._clients.values(), *(b.client for b in self._backends.values())):
            await client.aclose()
        if self.llm:
            await self.llm.aclose()

    def conversation(self, bot: str, variables: Variables) -> Conversation[Any]:
        return self._bots[bot].conversation(self._clients[bot], variables)

    async def play_all(
        self,
        scripts: Sequence[Script],
        *,
        deadline: float | None = None,
        on_played: Callable[[Play], None] | None = None,
    ) -> list[Play]:
        """One play for each script, in their order.

        Those that have not ended after `deadline` seconds are inconclusive.
        """
        if self.llm and any(script.needs_llm for script in scripts):
            await self.llm.prepare()  # or its import would count towards the first replies' time
        begun: dict[int, Play] = {}
        plays: dict[int, Play] = {}
        waiting: dict[str, list[int]] = {}
        for n, script in enumerate(scripts):
            waiting.setdefault(script.key.bot, []).append(n)

        async def work(queue: Iterator[int]) -> None:
            for n in queue:
                begun[n] = _new_play(scripts[n])
                plays[n] = await self._play(scripts[n], begun[n], None)
                if on_played:
                    on_played(plays[n])

        with suppress(TimeoutError):
            async with asyncio.timeout(deadline), asyncio.TaskGroup() as workers:
                for bot, numbers in waiting.items():
                    queue = iter(numbers)
                    for _ in range(min(len(numbers), self._bots[bot].concurrency)):
                        workers.create_task(work(queue))
                        # Begun all at once, each would count the others' start as the bot's time.
                        await asyncio.sleep(0)
        return [
            plays.get(n) or await redact_play(begun.get(n) or _new_play(script), script.redact)
            for n, script in enumerate(scripts)
        ]

    async def play(self, script: Script, *, replaying: Play | None = None) -> Play:
        """Never raises, unless it is cancelled. With `replaying`, it sends that play's words."""
        return await self._play(script, _new_play(script), replaying)

    async def _play(self, script: Script, play: Play, replaying: Play | None) -> Play:
        with _recording_faults(play):
            variables = PlayVariables(script, play.id, replaying or play)
            async with (
                self._lock(script, variables),
                self._coordination.slot(play.bot, self._bots[play.bot].concurrency),
            ):
                await self._play_prepared(script, play, variables, replaying)
        return await redact_play(play, script.redact)

    async def tear_down(self, script: Script, play_id: str, values: dict[str, Any]) -> str | None:
        """Make up for a teardown that a crash left owed. Returns what went wrong, if anything."""
        play = Play(play_id, *script.key, "", values["at"])
        variables = PlayVariables(script, play_id, play)
        variables.all |= values["captured"]
        async with self._lock(script, variables):
            await self._settle(script, play, variables)
        return (await redact_play(play, script.redact)).teardown_error

    def _lock(self, script: Script, variables: PlayVariables) -> AbstractAsyncContextManager[Any]:
        lock = script.case.lock
        return self._coordination.lock(lock.text(variables.given)) if lock else nullcontext()

    async def _play_prepared(
        self, script: Script, play: Play, variables: PlayVariables, replaying: Play | None
    ) -> None:
        created_at = play.started_at
        play.session_id = variables.given["session_id"]
        play.started_at = time.time()  # the wait for a slot is over
        started = time.monotonic()
        if script.case.teardown:
            variables.on_capture = partial(self._owe_teardown, script, play, created_at, variables)
            await variables.on_capture()
        try:
            with _recording_faults(play):
                await set_up(script.case.setup, self._backends, variables)
                await self._converse(script, play, variables, replaying)
        finally:
            play.duration = time.monotonic() - started
            if script.case.teardown:
                await self._settle(script, play, variables)

    async def _owe_teardown(
        self, script: Script, play: Play, created_at: float, variables: PlayVariables
    ) -> None:
        """These values are stored unmasked, so they are only those that the teardown needs."""
        steps = script.case.teardown
        used = names_in([*steps, *(self._backends[step.backend].settings for step in steps)])
        captured = {name: value for name, value in variables.captured.items() if name in used}
        values = {"at": created_at, "captured": captured}
        await self._coordination.owe_teardown(play.id, play.key, values)

    async def _converse(
        self, script: Script, play: Play, variables: PlayVariables, replaying: Play | None
    ) -> None:
        conversation = self.conversation(play.bot, variables.all)
        session = Session(script, play, variables, conversation, self.llm, self._backends)
        try:
            # The outcome is noted before any cleaning up, which a deadline may interrupt.
            with _recording_faults(play):
                await session.play_turns(replaying)
                play.reason, play.detail = Reason.OK, ""
        finally:
            play.session_id = conversation.session_id
            try:
                await conversation.close()
            except PlayError as error:
                play.teardown_error = f"closing the session: {error.detail}"

    async def _settle(self, script: Script, play: Play, variables: PlayVariables) -> None:
        async def settle() -> None:
            failure = await tear_down(script.case.teardown, self._backends, variables)
            play.teardown_error = failure or play.teardown_error
            await self._coordination.settle_teardown(play.id)

        # A deadline or a shutdown that comes now must not leave the test customer half reset.
        task = asyncio.ensure_future(settle())
        try:
            await asyncio.shield(task)
        except asyncio.CancelledError:
            await task
            raise
        finally:
            caller = asyncio.current_task()
            if play.teardown_error and caller and caller.cancelling():  # the play may be dropped
                log.warning("%s/%s: %s", play.suite, play.case, scrub(play.teardown_error))


@contextmanager
def _recording_faults(play: Play) -> Iterator[None]:
    try:
        yield
    except PlayError as error:
        play.reason, play.detail, play.quote = error.reason, error.detail, error.quote
    except Exception as error:
        log.exception("a fault in botcanary ended the play of %s/%s", play.suite, play.case)
        if play.outcome not in (Outcome.FAIL, Outcome.ERROR):
            play.reason, play.quote = Reason.INTERNAL, str(error)
            play.detail = f"a fault in botcanary or a plug-in ({type(error).__name__})"


def _new_play(script: Script) -> Play:
    """Until it ends in another way, it stands as cut off."""
    cut_off = Reason.DEADLINE
    return Play(new_id(), *script.key, "", time.time(), reason=cut_off, detail=cut_off.meaning)
