"""Adds the page and the JSON API to the daemon's application."""

from typing import Any

from aiohttp import web

from monitor.watch.watch import Watch


def add_site(app: web.Application, watch: Watch, *, switches: Any = None) -> None:
    """`switches` is the demo bot's dataclass of booleans, which the page then offers."""
