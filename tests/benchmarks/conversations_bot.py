"""The bot of the conversation benchmark. It keeps state, and counts turns that come out of order.

Prints its port. `POST /start?delay=SECONDS` resets it, and `GET /tally` tells what it has seen.
"""

import asyncio
import re
from collections import Counter

import orjson
import uvloop
from aiohttp import web

STEPS = [
    re.compile(r"I am customer (?P<customer>\S+) and I have moved"),
    re.compile(r"(?P<street>.+), (?P<zip>\d{5}) (?P<city>.+)"),
    re.compile(r"Yes, move (?P<confirmed>\S+) there"),
]
REPLIES = [
    "Hello {customer}, what is your new address? Your ticket is T-{number}.",
    "Shall I change it to {street}, {zip} {city}?",
    "Done, {customer}. Your reference is AC-{number}.",
]


class Bot:
    def __init__(self):
        self.delay, self.sessions, self.tally = 0, {}, Counter()

    async def start(self, request):
        self.delay, self.sessions, self.tally = float(request.query["delay"]), {}, Counter()
        return web.Response()

    async def report(self, _):
        return web.json_response(self.tally)

    async def chat(self, request):
        said = orjson.loads(await request.read())
        step, slots = self.sessions.pop(said["session_id"], (0, {}))
        found = STEPS[step].fullmatch(said["message"])
        if not found or found.groupdict().get("confirmed") not in (None, slots.get("customer")):
            self.tally["out of order"] += 1
            return web.Response(status=409)
        slots |= found.groupdict()
        if self.delay:
            await asyncio.sleep(self.delay)
        calls = []
        if step == len(STEPS) - 1:
            self.tally["completed"] += 1
            calls = [{"name": "update_address", "arguments": {"zip": slots["zip"]}}]
        else:
            self.sessions[said["session_id"]] = step + 1, slots
        text = REPLIES[step].format(number=slots["customer"][2:], **slots)
        answer = {"reply": text, "slots": slots, "tool_calls": calls}
        return web.Response(body=orjson.dumps(answer), content_type="application/json")


async def serve():
    bot, app = Bot(), web.Application()
    app.add_routes(
        [web.post("/chat", bot.chat), web.post("/start", bot.start), web.get("/tally", bot.report)]
    )
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(serve())
