"""Starts the demo bot, and writes the monitor.yaml that watches it."""

import shutil
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import yaml
from aiohttp import web

from monitor.demo.bot import create_app
from monitor.demo.bot_dialogue import SupportBot
from monitor.demo.bot_entry import LLM_SUITES, PLAIN_SUITES, demo_settings
from monitor.demo.tour import Pager

LOOPBACK = "127.0.0.1"


@asynccontextmanager
async def serving_bot(bot: SupportBot, pager: Pager, host: str, port: int) -> AsyncIterator[str]:
    """Gives its URL. Raises OSError if the port is taken."""
    app = create_app(bot)
    app.router.add_post("/alerts", pager.receive)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
        yield f"http://{LOOPBACK}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


def usual_or_free(port: int) -> int:
    try:
        probe = socket.create_server((LOOPBACK, port))
    except OSError:
        probe = socket.create_server((LOOPBACK, 0))
    with probe:
        return int(probe.getsockname()[1])


def write_project(folder: Path, bot_url: str, port: int, llm: Any) -> Path:
    """The suites are copied, so that the page's chat can save cases to them."""
    (folder / "suites").mkdir(parents=True, exist_ok=True)
    for suite in PLAIN_SUITES + (LLM_SUITES if llm else []):
        shutil.copyfile(suite, folder / "suites" / suite.name)
    settings = demo_settings(bot_url, [Path("suites")]) | {
        "listen": f"{LOOPBACK}:{port}",
        "alerts": [{"type": "webhook", "url": f"{bot_url}/alerts", "include_replies": True}],
        "regression": {"confirm_for": "2s"},
    }
    if llm:
        settings["llm"] = llm
    (folder / "monitor.yaml").write_text(yaml.safe_dump(settings, sort_keys=False), "utf-8")
    return folder / "monitor.yaml"
