import asyncio

import pytest
from aiohttp import web

from monitor.records.outcomes import Reason
from tests.bots.playing import talk, texts
from tests.support.servers import serving

BOT = "type: websocket, url: 'WS', body: '{{ message }}', reply: {text: $.text}"
MARKED = f"{BOT}, until: {{done: true}}"


def socket_bot(converse, **options):
    async def handle(seen):
        socket = web.WebSocketResponse(**options)
        await socket.prepare(seen.request)
        await converse(socket, seen)
        return socket

    return handle


async def test_without_a_marker_a_silence_ends_the_reply_and_is_no_latency(tmp_path):
    async def converse(socket, seen):
        async for frame in socket:
            await socket.send_json({"typing": True})
            await asyncio.sleep(0.4)
            await socket.send_json({"text": "Moment"})
            await socket.send_json({"text": frame.data})

    played, _ = await talk(tmp_path, socket_bot(converse), f"{BOT}, quiet: 300ms")
    assert texts(played) == ["Moment\nhi"]
    assert played.duration - next(played.replies()).latency >= 0.29


async def test_a_ticket_a_cookie_a_hello_and_a_greeting_start_the_session(tmp_path):
    async def converse(socket, seen):
        hello = await socket.receive_str()
        about = f"{seen.path} {seen.headers['cookie']} {socket.ws_protocol} {hello}"
        await socket.send_json({"text": about, "done": True})
        async for frame in socket:
            await socket.send_bytes(b'{"text": "%s", "done": true}' % frame.data.encode())

    def handle(seen):
        if seen.path == "/login":
            return web.json_response({"ticket": "t1"}, headers={"set-cookie": "a=1"})
        return socket_bot(converse, protocols=["chat"])(seen)

    entry = MARKED.replace("'WS'", "'WS/{{ ticket }}'") + (
        ", open: {url: 'URL/login', keep: {ticket: $.ticket}}, protocols: chat, "
        "hello: {join: true}, greeting: true"
    )
    played, _ = await talk(tmp_path, handle, entry)
    assert (played.greeting.text, texts(played)) == ('/t1 a=1 chat {"join":true}', ["hi"])


@pytest.mark.parametrize("size", [60, 5000])
async def test_one_large_frame_or_endless_small_ones_are_refused(tmp_path, size):
    async def converse(socket, seen):
        await socket.receive()
        for _ in range(30):
            await socket.send_json({"text": "x" * size})
        await socket.receive()

    played, _ = await talk(tmp_path, socket_bot(converse), f"{MARKED}, max_reply_size: 1000")
    assert played.reason is Reason.REPLY_SIZE


@pytest.mark.parametrize(
    ("status", "reason"),
    [(200, Reason.HTTP_STATUS), (302, Reason.HTTP_STATUS), (429, Reason.RATE_LIMITED)],
)
async def test_a_refused_handshake_has_its_reason_and_leads_nowhere_else(tmp_path, status, reason):
    with serving(lambda seen: {}) as other:
        headers = {"location": other.url, "retry-after": "0"}
        played, _ = await talk(
            tmp_path, lambda _: web.Response(status=status, headers=headers), BOT
        )
    assert (played.reason, other.requests) == (reason, [])
