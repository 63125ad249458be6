"""The demo bot's HTTP API: the chat, the drift switches and the back end behind it."""

from dataclasses import asdict
from typing import Annotated, TypeVar

from aiohttp import web
from pydantic import BaseModel, Field, StrictBool, TypeAdapter, ValidationError

from monitor.config.model import explain, unknown
from monitor.demo.bot_dialogue import SupportBot
from monitor.demo.bot_understanding import CUSTOMER

T = TypeVar("T")


class _Chat(BaseModel):
    session_id: Annotated[str, Field(min_length=1, max_length=200)]
    message: Annotated[str, Field(max_length=4000)]


_CHAT = TypeAdapter(_Chat)
_SWITCHES = TypeAdapter(dict[str, StrictBool])


def create_app(bot: SupportBot | None = None) -> web.Application:
    """Pass a bot of your own to seed it, or to reach its `drift` switches without HTTP."""
    bot = bot or SupportBot()

    async def chat(request: web.Request) -> web.Response:
        if bot.drift.outage:
            raise web.HTTPServiceUnavailable(text="The support bot is down for maintenance.")
        sent = await _read(request, _CHAT)
        return web.json_response(bot.answer(sent.session_id, sent.message))

    async def show_drift(request: web.Request) -> web.Response:
        return web.json_response(asdict(bot.drift))

    async def set_drift(request: web.Request) -> web.Response:
        switches, known = await _read(request, _SWITCHES), asdict(bot.drift)
        if strangers := switches.keys() - known:
            raise web.HTTPBadRequest(text=unknown("switch", min(strangers), known))
        for name, on in switches.items():
            setattr(bot.drift, name, on)
        return await show_drift(request)

    async def show_address(request: web.Request) -> web.Response:
        return web.json_response(bot.backend.address(request.match_info["customer"]))

    async def reset_address(request: web.Request) -> web.Response:
        bot.backend.reset_address(request.match_info["customer"])
        return await show_address(request)

    address = f"/customers/{{customer:{CUSTOMER}}}/address"
    app = web.Application()
    app.add_routes(
        [
            web.post("/chat", chat),
            web.get("/drift", show_drift),
            web.post("/drift", set_drift),
            web.get(address, show_address),
            web.post(f"{address}/reset", reset_address),
        ]
    )
    return app


async def _read(request: web.Request, shape: TypeAdapter[T]) -> T:
    try:
        return shape.validate_json(await request.read())
    except ValidationError as error:
        raise web.HTTPBadRequest(text="; ".join(why for _, why in explain(error))) from None
