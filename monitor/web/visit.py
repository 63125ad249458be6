"""One request, with what every handler needs to read, answer and log it."""

import asyncio
import logging
import math
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Concatenate, ParamSpec, TypeVar

import orjson
from aiohttp import web
from pydantic import ValidationError
from sqlalchemy import Connection

from monitor.config.model import Model, explain
from monitor.config.secrets import scrub
from monitor.records.runs import SuiteKey
from monitor.records.text import one_line
from monitor.store.errors import StoreError
from monitor.watch.actions import Act
from monitor.watch.watch import Watch
from monitor.web.access import Gate, RefusalError, Role
from monitor.web.chats import Chats
from monitor.web.links import Links, suite_path
from monitor.web.manual_runs import ManualRuns
from monitor.web.rendering import render

P = ParamSpec("P")
T = TypeVar("T")
M = TypeVar("M", bound=Model)

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 10
_AT_ONCE = 2  # fewer than the store has readers, so a scrape never waits for pages
_LOCAL_ADDRESS = re.compile(r"/(?![/\\])[!-~]*")


@dataclass
class Site:
    """What lasts from one request to the next."""

    watch: Watch
    listening_on: str
    switches: Any
    runs: ManualRuns
    chats: Chats
    reload_failed: Callable[[], bool]
    reading: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_AT_ONCE))
    # Each busy thread takes turns with the event loop, and a second would finish no sooner.
    drawing: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass
class Visit:
    site: Site
    request: web.Request
    gate: Gate
    link: Links
    parts: Mapping[str, str]  # the variables in the route
    role: Role = Role.NOBODY
    came_from: str = ""  # the page that a form was sent from, once it has been read

    @property
    def watch(self) -> Watch:
        return self.site.watch

    @property
    def is_api(self) -> bool:
        return self.link.path.startswith("/api/")

    @property
    def author(self) -> str:
        return f"{self.role.name.lower()} at {self.request.remote}"

    @property
    def page_number(self) -> int:
        return int(self.number("page") or 1)

    def number(self, name: str) -> float | None:
        """From the query."""
        text = self.request.query.get(name)
        try:
            if not text or math.isfinite(float(text)):
                return float(text) if text else None
        except ValueError:
            pass
        raise RefusalError(400, f"`{name}` needs a number")

    def suite_key(self) -> SuiteKey:
        """By the joined name, since a proxy may have decoded the slashes within one."""
        name = self.parts["name"]
        fitting = [key for key in self.watch.plan.suites if "/".join(key) == name]
        if not fitting:
            raise RefusalError(404, f"no suite `{name}` is configured")
        return max(fitting, key=lambda key: self.link.path.endswith(suite_path(*key)))

    async def form(self) -> dict[str, list[str]]:
        try:
            sent = await self.request.post()
        except (ValueError, LookupError):
            raise RefusalError(400, "the form cannot be read") from None
        values: dict[str, list[str]] = {}
        for name, value in sent.items():
            values.setdefault(name, []).append(str(value))
        if _LOCAL_ADDRESS.fullmatch(back := values.pop("back", [""])[0]):
            self.came_from = back
        return values

    async def field(self, name: str) -> str:
        return (await self.form()).get(name, [""])[0]

    async def order(self, shape: type[M]) -> M:
        """The API's JSON, or the page's form with the same names."""
        try:
            if self.is_api:
                return shape.model_validate(orjson.loads(await self.request.read()))
            form = await self.form()
            return shape.model_validate({k: v if len(v) > 1 else v[0] for k, v in form.items()})
        except orjson.JSONDecodeError as error:
            raise RefusalError(400, f"the body is not JSON: {error}") from None
        except ValidationError as error:
            whys = (": ".join([*map(str, where[:1]), why]) for where, why in explain(error))
            raise RefusalError(400, "; ".join(whys)) from None

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS), self.site.reading:
                return await self.watch.store.read(query, *args, **kwargs)
        except TimeoutError:
            raise StoreError("the store does not answer") from None

    def act(self, reason: str) -> Act:
        return Act(self.author, reason, self.watch.clock())

    def log(self, deed: str) -> None:
        deed = one_line(scrub(deed), 1000)
        log.info("%s %s", self.author, deed, extra={"fields": {"author": self.author}})

    async def page(self, template: str, status: int = 200, **values: Any) -> web.Response:
        shared = {
            "link": self.link,
            "now": self.watch.clock(),
            "may_act": self.role is Role.OPERATOR,
            "may_read": self.role >= Role.VIEWER,
            "came_from": self.came_from,
            "has_tokens": self.gate.has_tokens,
            "store_fails": bool(self.role and self.watch.store.trouble),
            "reload_failed": bool(self.role and self.site.reload_failed()),
        }
        async with self.site.drawing:
            html = await asyncio.to_thread(render, template, **shared, **values)
        return web.Response(text=html, status=status, content_type="text/html")

    async def json(self, value: object, status: int = 200) -> web.Response:
        body = await asyncio.to_thread(orjson.dumps, value, default=str)
        return web.Response(body=body, status=status, content_type="application/json")

    def back(self) -> web.Response:
        return see_other(self.came_from or self.link("/"))

    async def done(self, result: object) -> web.Response:
        return await self.json(result) if self.is_api else self.back()


Handler = Callable[[Visit], Awaitable[web.StreamResponse]]


def see_other(address: str) -> web.Response:
    return web.Response(status=303, headers={"Location": address})


def found(thing: T | None, what: str) -> T:
    if thing is None:
        raise RefusalError(404, f"this {what} is not stored, or not any more")
    return thing
