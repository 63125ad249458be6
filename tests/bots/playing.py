"""Plays a few turns against a bot."""

import json
from contextlib import aclosing

from monitor.project.loader import load_project
from tests.support.projects import write_project
from tests.support.servers import serving


def suite(*cases):
    """Each case is a list of turns, and a turn a message or what a suite would hold."""
    written = [
        {"name": f"case-{n}", "turns": [{"user": t} if isinstance(t, str) else t for t in turns]}
        for n, turns in enumerate(cases)
    ]
    return json.dumps({"conditions": [{"not": {"contains": "Traceback"}}], "cases": written})


async def play(folder, config, *cases):
    project = load_project(write_project(folder, config, main=suite(*cases)))
    async with aclosing(project.runner()) as runner:
        return await runner.play_all(project.scripts)


async def talk(folder, handler, entry, *turns):
    """One case against `handler`. `entry` are the bot's keys, with URL or WS for the server's."""
    with serving(handler) as server:
        entry = entry.replace("URL", server.url).replace("WS", f"ws{server.url[4:]}")
        [played] = await play(folder, f"bots:\n  support: {{{entry}}}\n", turns or ["hi"])
    return played, server.requests


def texts(played):
    return [reply.text for reply in played.replies()]
