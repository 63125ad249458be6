"""Loopback HTTP servers for tests."""

import asyncio
import inspect
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

import orjson
from aiohttp import web


@dataclass
class Seen:
    method: str
    path: str  # with its query, as it was sent
    headers: dict
    body: bytes
    request: web.Request = field(repr=False)

    @property
    def json(self):
        return orjson.loads(self.body)


class Server:
    """Records each request, and answers with `handler(seen)`: a response, or a JSON value."""

    def __init__(self, handler):
        self.handler = handler
        self.requests = []
        self.url = None

    async def handle(self, request):
        seen = Seen(
            request.method, request.raw_path, request.headers, await request.read(), request
        )
        self.requests.append(seen)
        answer = self.handler(seen)
        if inspect.isawaitable(answer):
            answer = await answer
        return answer if isinstance(answer, web.StreamResponse) else web.json_response(answer)


@contextmanager
def serving_app(app, ssl_context=None):
    """Serves in a thread of its own, so that it also answers synchronous tests. Gives the URL."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    runner = web.AppRunner(app, shutdown_timeout=0.01, handler_cancellation=True)

    async def start():
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=ssl_context).start()

    asyncio.run_coroutine_threadsafe(start(), loop).result()
    try:
        yield f"{'https' if ssl_context else 'http'}://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@contextmanager
def serving(handler, ssl_context=None):
    server = Server(handler)
    app = web.Application(client_max_size=2**26)
    app.router.add_route("*", "/{path:.*}", server.handle)
    with serving_app(app, ssl_context) as server.url:
        yield server
