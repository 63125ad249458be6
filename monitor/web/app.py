"""Adds the page and the JSON API to the daemon's application."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from aiohttp import web
from yarl import URL

from monitor.authoring.draft import AuthoringError
from monitor.config.secrets import scrub
from monitor.project.selection import NothingSelectedError
from monitor.records.text import one_line
from monitor.store.errors import StoreError
from monitor.watch.actions import RefusedError
from monitor.watch.watch import Watch
from monitor.web import api, chat_pages, controls, login, pages
from monitor.web.access import Gate, RefusalError, Role
from monitor.web.chats import Chats
from monitor.web.links import Links
from monitor.web.manual_runs import ManualRuns
from monitor.web.visit import Handler, Site, Visit

log = logging.getLogger(__name__)

_ID = "{id:[0-9a-zA-Z_-]+}"
_ROUTES: dict[Role, list[tuple[str, str, Handler]]] = {
    Role.NOBODY: [
        ("GET", r"/static/{file:(style\.css|live\.js|icon\.svg)}", pages.static_file),
        ("GET", "/login", login.form),
        ("POST", "/login", login.log_in),
        ("POST", "/logout", login.log_out),
    ],
    Role.VIEWER: [
        ("GET", "/", pages.overview),
        ("GET", "/suites/{name:.+}", pages.suite),
        ("GET", "/incidents", pages.incidents),
        ("GET", f"/incidents/{_ID}", pages.incident),
        ("GET", f"/runs/{_ID}", pages.run),
        ("GET", f"/plays/{_ID}", pages.play),
        ("GET", "/api/status", api.status),
        ("GET", "/api/suites/{name:.+}", api.suite),
        ("GET", f"/api/incidents/{_ID}", api.incident),
        ("GET", f"/api/runs/{_ID}", api.run),
        ("GET", f"/api/plays/{_ID}", api.play),
    ],
    Role.OPERATOR: [
        *(
            ("POST", f"{start}/{path}", handler)
            for start in ("", "/api")
            for path, handler in controls.BY_PATH.items()
        ),
        ("POST", "/drift", controls.drift),
        ("GET", "/chats", chat_pages.choose),
        ("POST", "/chats", chat_pages.start),
        ("GET", f"/chats/{_ID}", chat_pages.show),
        ("POST", f"/chats/{_ID}", chat_pages.say),
        ("GET", f"/chats/{_ID}/case", chat_pages.propose),
        ("POST", f"/chats/{_ID}/case", chat_pages.check_or_save),
        ("POST", f"/chats/{_ID}/end", chat_pages.end),
    ],
}
_NEEDED = {handler: role for role, routes in _ROUTES.items() for *_, handler in routes}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def add_site(
    app: web.Application,
    watch: Watch,
    *,
    switches: Any = None,
    reload_failed: Callable[[], bool] = lambda: False,
) -> None:
    """Takes every path that `app` has no route for; the routes that it has stay open to all.

    `switches` is the demo bot's dataclass of booleans, which the page then offers.
    """
    host = watch.plan.settings.listen.host
    site = Site(watch, host, switches, ManualRuns(watch), Chats(watch), reload_failed)
    # A router of our own, because the prefix of `public_url` can change with a reload.
    router = web.UrlDispatcher()
    for routes in _ROUTES.values():
        for method, path, handler in routes:
            router.add_route(method, path, cast(Any, handler))
    app.router.add_route("*", "/{path:.*}", partial(_serve, site, router))

    async def close(_: web.Application) -> None:
        await site.runs.aclose()
        await site.chats.aclose()

    app.on_cleanup.append(close)


async def _serve(site: Site, router: web.UrlDispatcher, request: web.Request) -> web.StreamResponse:
    gate = Gate(site.watch.plan.settings, site.listening_on)
    prefix = gate.public.raw_path.rstrip("/")
    path, match = await _resolve(router, request, prefix)
    visit = Visit(site, request, gate, Links(prefix, path, dict(request.query)), match)
    response = await _answer(visit, match)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


async def _resolve(
    router: web.UrlDispatcher, request: web.Request, prefix: str
) -> tuple[str, web.UrlMappingMatchInfo]:
    """A proxy may have taken the prefix off, or left it on."""
    sent = request.rel_url.raw_path
    shorter = [sent.removeprefix(prefix) or "/"] if f"{sent}/".startswith(f"{prefix}/") else []
    method = "GET" if request.method == "HEAD" else request.method
    for path in (*shorter, sent):
        url = URL.build(path=path, encoded=True)
        match = await router.resolve(request.clone(method=method, rel_url=url))
        if not match.http_exception:
            break
    return path, match


async def _answer(visit: Visit, match: web.UrlMappingMatchInfo) -> web.StreamResponse:
    handler = cast(Handler, match.handler)
    try:
        visit.role = visit.gate.admit(visit.request, visit.watch.clock())
        if visit.role < _NEEDED.get(handler, Role.VIEWER):
            return await login.demand(visit)
        if match.http_exception:
            raise match.http_exception
        return await handler(visit)
    except RefusalError as error:
        status, message = error.status, str(error)
    except (RefusedError, NothingSelectedError, AuthoringError) as error:
        status, message = 400, str(error)
    except web.HTTPException as error:
        status, message = error.status, error.reason.lower()
    except StoreError as error:
        status, message = 503, f"botcanary cannot tell how the bots are doing: {error}"
    except Exception:
        log.exception("a fault in botcanary ended a request for %s", visit.link.path)
        status, message = 500, "a fault in botcanary; its log has the details"
    message = one_line(scrub(message), 1000)
    if visit.is_api:
        return await visit.json({"error": message}, status)
    return await visit.page("problem.html", status, code=status, message=message)
