import html
import re
from contextlib import AsyncExitStack

import pytest
from aiohttp import DummyCookieJar, web
from aiohttp.test_utils import TestClient, TestServer

from monitor.web.app import add_site
from tests.support.watching import suite


class Visitor:
    """Asks the page of a watch whose clock the test turns."""

    def __init__(self, client):
        self.client = client

    async def html(self, path, form=None, status=200, **options):
        method = "GET" if form is None else "POST"
        async with self.client.request(method, path, data=form, **options) as response:
            body = await response.text()
            assert response.status == status, body
            self.response = response
            return body

    async def text(self, path, form=None, status=200, **options):
        """What a reader sees."""
        body = (await self.html(path, form, status, **options)).partition("<main")[2]
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", f"<{body}")).split())

    async def api(self, path, order=None, status=200, **options):
        method = "GET" if order is None else "POST"
        async with self.client.request(method, f"/api{path}", json=order, **options) as response:
            assert response.status == status, await response.text()
            return await response.json()


@pytest.fixture
async def visit(world):
    """Writes the project and starts its page. Called again, it starts another replica."""

    def without_back_off(seen):
        response = world.bot(seen)
        response.headers["Retry-After"] = "0"  # for a 429, which makes a play inconclusive
        return response

    world.bot.server.handler = without_back_off
    async with AsyncExitStack() as stack:

        async def start(config="", switches=None, **suites):
            world.write(config, **(suites or {"s": suite("a", "b")}))
            watch = await stack.enter_async_context(world.started())
            await watch.sync()
            app = web.Application()
            add_site(app, watch, switches=switches)
            client = TestClient(TestServer(app), cookie_jar=DummyCookieJar())
            return Visitor(await stack.enter_async_context(client))

        yield start


@pytest.fixture
def break_case(world):
    async def until_it_pages(*names):
        await world.run(3600)
        world.bot.broken, world.bot.model = set(names), "model-b"
        await world.run(1200)
        (incident,) = world.overview.incidents
        return incident

    return until_it_pages
