"""`botcanary demo`."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from monitor.cli import common
from monitor.cli.serve import on_termination, run_server
from monitor.cli.stored import reporting_store_errors
from monitor.config.document import Document
from monitor.config.problems import ConfigError
from monitor.config.values import as_json
from monitor.daemon import logs
from monitor.daemon.daemon import Daemon
from monitor.daemon.serving import Server
from monitor.demo import stage
from monitor.demo.bot_dialogue import SupportBot
from monitor.demo.tour import Pager, tour

_PAGE_PORT, _BOT_PORT = 9753, 9754


def demo(
    config: Annotated[
        Path | None, typer.Option("--config", "-c", help="Take `llm` from this file.")
    ] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="For the page.")] = None,
    bot_port: Annotated[int | None, typer.Option(min=1, max=65535, help="For the bot.")] = None,
    with_tour: Annotated[
        bool, typer.Option("--tour/--no-tour", help="Make the bot drift and recover once.")
    ] = True,
    then_exit: Annotated[bool, typer.Option("--exit", help="End after the tour.")] = False,
    bot_only: Annotated[
        str | None, typer.Option(metavar="HOST", help="Start only the bot, on this interface.")
    ] = None,
) -> None:
    """Start a built-in support bot and the daemon that watches it. Needs no key and no network."""
    logs.configure("error")
    bot_port = bot_port or stage.usual_or_free(_BOT_PORT)
    with common.reporting_bad_input(), reporting_store_errors():
        try:
            if bot_only:
                common.run_async(_serve_bot(bot_only, bot_port))
                return
            port, llm = port or stage.usual_or_free(_PAGE_PORT), _llm_section(config)
            with TemporaryDirectory(prefix="botcanary-demo-") as folder:
                common.run_async(_demo(Path(folder), port, bot_port, llm, with_tour, then_exit))
        except OSError as error:
            common.stop(f"the demo cannot start: {error.strerror}")


def _say(text: str, colour: str = "") -> None:
    typer.secho(text, fg=colour or None)


def _llm_section(config: Path | None) -> Any:
    if config is None:
        return None
    document = Document(config)
    if document.value is None:
        raise ConfigError(document.problems)
    return as_json(document.value.get("llm"))


async def _serve_bot(host: str, port: int) -> None:
    stop = asyncio.Event()
    on_termination(stop.set)
    async with stage.serving_bot(SupportBot(), Pager(_say), host, port):
        _say(f"The demo bot listens on {host}:{port}.")
        await stop.wait()


async def _demo(
    folder: Path, port: int, bot_port: int, llm: Any, with_tour: bool, then_exit: bool
) -> None:
    bot, pager, stop = SupportBot(), Pager(_say), asyncio.Event()
    async with stage.serving_bot(bot, pager, stage.LOOPBACK, bot_port) as bot_url:
        config = stage.write_project(folder, bot_url, port, llm)
        daemon = Daemon(config)
        page = daemon.watch.plan.settings.base_url
        _say(f"botcanary is watching a built-in support bot: {daemon.watch.plan}, every 2s.")
        _say(f"  Page:     {page}\n  Metrics:  {page}/metrics\n  Bot:      {bot_url}/chat")
        _say(f"  Commands: export BOTCANARY_CONFIG={config}; botcanary status")
        if not llm:
            _say("The suites that need an LLM are left out. -c FILE takes `llm` from that file.")

        async def guide() -> None:
            if with_tour:
                await tour(daemon, bot, pager, _say)
            if then_exit:
                stop.set()
                return
            _say(
                "\nMake it drift yourself (model, backend or outage) on the page, or with:", "cyan"
            )
            _say(f"  curl -d '{{\"backend\": true}}' {bot_url}/drift\nCtrl-C ends the demo.")

        guiding = asyncio.create_task(guide())
        try:
            await run_server(Server(daemon, bot.drift), stop)
        finally:
            guiding.cancel()
