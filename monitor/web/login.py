"""Trading a token for a cookie."""

import logging

from aiohttp import web

from monitor.web.access import COOKIE, LOGIN_SECONDS, RefusalError
from monitor.web.visit import Visit

log = logging.getLogger(__name__)


async def demand(visit: Visit) -> web.Response:
    """The form stands in for the page, so a link from an alert survives the login."""
    status = 403 if visit.role else 401
    why = "this needs the `operator_token`" if visit.role else ""
    if visit.is_api:
        error = why or "send a token, as `Authorization: Bearer TOKEN`"
        response = await visit.json({"error": error}, status)
    else:
        visit.came_from = "" if visit.request.method == "POST" else visit.link.here()
        await visit.form()
        response = await visit.page("login.html", status, problem=why)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


async def form(visit: Visit) -> web.Response:
    if not visit.gate.has_tokens:
        raise RefusalError(404, "no token is set, and none is needed on this machine")
    visit.came_from = visit.request.query.get("back", "")  # checked when it comes back
    return await visit.page("login.html", problem="")


async def log_in(visit: Visit) -> web.Response:
    role = visit.gate.role_of(await visit.field("token"))
    if not role:
        log.warning("a login from %s gave a wrong token", visit.request.remote)
        return await visit.page("login.html", 401, problem="that token is not valid")
    visit.role = role
    visit.log("logged in")
    response = visit.back()
    response.set_cookie(
        COOKIE,
        visit.gate.cookie(role, int(visit.watch.clock()) + LOGIN_SECONDS),
        max_age=LOGIN_SECONDS,
        path=visit.link.prefix or "/",
        httponly=True,
        samesite="Lax",  # a stricter cookie is not sent with a click in an alert
        secure=visit.request.headers.get("Origin", "").startswith("https:"),
    )
    return response


async def log_out(visit: Visit) -> web.Response:
    response = visit.back()
    response.del_cookie(COOKIE, path=visit.link.prefix or "/")
    return response
