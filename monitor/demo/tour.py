"""The demo's story: all green, a drift, the alert, the fix and the recovery."""

import asyncio
from collections.abc import Callable

from aiohttp import web

from monitor.alerts import text
from monitor.alerts.message import Message
from monitor.daemon.daemon import Daemon
from monitor.demo.bot_dialogue import SupportBot
from monitor.records.notifications import Status
from monitor.records.outcomes import Outcome
from monitor.records.text import printable

_HEALTHY_RUNS = 5
_POLL_SECONDS = 0.2
_READING_SECONDS = 4


class Pager:
    """The demo's webhook receiver. It prints what on-call would get."""

    def __init__(self, say: Callable[[str, str], None]) -> None:
        self._say = say
        self.firing: set[str] = set()

    async def receive(self, request: web.Request) -> web.Response:
        message = Message.from_json(await request.json())
        is_firing = message.status is Status.FIRING
        (self.firing.add if is_firing else self.firing.discard)(message.id)
        self._say(f"\nWEBHOOK {printable(text.title(message))}", "red" if is_firing else "green")
        if is_firing:
            first_case = "\n\n".join(text.paragraphs(message)[:2])
            self._say("\n".join(f"  {line}" for line in printable(first_case).split("\n")), "")
        return web.Response()


async def tour(
    daemon: Daemon, bot: SupportBot, pager: Pager, say: Callable[[str, str], None]
) -> None:
    say("\n1. The bot is healthy, and botcanary learns what is normal.", "cyan")
    while await _fewest_runs(daemon) < _HEALTHY_RUNS:
        await asyncio.sleep(_POLL_SECONDS)
    await _show_suites(daemon, say)

    say("\n2. The model behind the bot changes. Nobody deploys, and the replies read well.", "cyan")
    bot.drift.model = True
    while not pager.firing:
        await asyncio.sleep(_POLL_SECONDS)
    await asyncio.sleep(_READING_SECONDS)
    await _show_suites(daemon, say)

    say("\n3. The model is rolled back. Closing takes evidence too.", "cyan")
    bot.drift.model = False
    while pager.firing:
        await asyncio.sleep(_POLL_SECONDS)
    await _show_suites(daemon, say)


async def _fewest_runs(daemon: Daemon) -> int:
    """Among the suites that need no LLM, which run less often."""
    planned = daemon.watch.plan.suites
    free = {
        key for key, each in planned.items() if not any(s.needs_llm for s in each.suite.scripts)
    }
    suites = (await daemon.overview()).suites
    return min((s.summary.runs for s in suites if (s.bot, s.name) in free), default=0)


async def _show_suites(daemon: Daemon, say: Callable[[str, str], None]) -> None:
    say("", "")
    for suite in (await daemon.overview()).suites:
        latest = suite.summary.latest
        colour = "green" if latest and latest[Outcome.PASS] == latest.total() else "red"
        say(f"  {suite.name:<24}{latest[Outcome.PASS]}/{latest.total()} passed", colour)
