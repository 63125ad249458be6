"""Chatting with a bot on the page, and keeping the conversation as a case."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from aiohttp import web

from monitor.authoring.chat import REPLAYS, Chat
from monitor.authoring.draft import AuthoringError, Draft
from monitor.authoring.personal_data import personal_data
from monitor.authoring.suite_file import ReadOnlyError, append_cases
from monitor.authoring.target import default_suite_file
from monitor.authoring.yaml_text import case_yaml
from monitor.project.project import Project
from monitor.records.outcomes import PlayError
from monitor.runner.cases import BUILT_IN_VARIABLES
from monitor.web.visit import Visit, see_other

_RELOAD_SECONDS = 5
_VARIABLE = "var."


async def choose(visit: Visit, status: int = 200, failure: PlayError | None = None) -> web.Response:
    settings = visit.watch.plan.settings
    given = BUILT_IN_VARIABLES.union(settings.vars)
    bots = {name: sorted(bot.needed_variables() - given) for name, bot in settings.bots.items()}
    chats = visit.site.chats.listed()
    return await visit.page("chats.html", status, bots=bots, chats=chats, failure=failure)


async def start(visit: Visit) -> web.Response:
    form, bot = await visit.form(), await visit.field("bot")
    variables = {
        name.removeprefix(_VARIABLE): values[0]
        for name, values in form.items()
        if name.startswith(_VARIABLE)
    }
    try:
        chat_id = await visit.site.chats.start(bot, variables)
    except PlayError as error:
        return await choose(visit, 502, error)
    visit.log(f"began chat {chat_id} with {bot}")
    return see_other(visit.link(f"/chats/{chat_id}"))


async def show(
    visit: Visit, status: int = 200, failure: PlayError | None = None, unsent: str = ""
) -> web.Response:
    return await _page(visit, "chat.html", status, failure=failure, unsent=unsent)


async def say(visit: Visit) -> web.Response:
    chat = _chat(visit)
    message, button = await visit.field("message"), await visit.field("press")
    visit.log(f"sent a message to {chat.bot} in chat {visit.parts['id']}")
    try:
        await (chat.press(unquote(button)) if button else chat.say(message))
    except PlayError as error:
        return await show(visit, 502, error, message)
    return see_other(visit.link.here())


async def end(visit: Visit) -> web.Response:
    await visit.site.chats.end(visit.parts["id"])
    visit.log(f"ended chat {visit.parts['id']}")
    return see_other(visit.link("/chats"))


async def propose(visit: Visit, status: int = 200, **news: Any) -> web.Response:
    """The form, as it was filled in if it comes back."""
    chat, form = _chat(visit), await visit.form()
    chat.require_turns()
    shown = {
        "suggestions": await asyncio.to_thread(chat.suggestions),
        "files": await asyncio.to_thread(_suite_files, visit.watch.plan.project, chat.bot),
        "form": {name: values[0] for name, values in form.items()},
        "ticked": _ticked(form) if form else None,
        "replays": REPLAYS,
    }
    nothing_new = dict.fromkeys(["checked", "problem", "written"])
    return await _page(visit, "case.html", status, **shown, **(nothing_new | news))


async def check_or_save(visit: Visit) -> web.Response:
    chat, form, wish = _chat(visit), await visit.form(), await visit.field("do")
    if wish == "check":
        visit.log(f"had chat {visit.parts['id']} replayed {REPLAYS} times")
        return await propose(visit, checked=await chat.check())
    name = (await visit.field("name")).strip() or chat.likely_name
    draft = await asyncio.to_thread(chat.draft, name, _ticked(form))
    draft.side_effects = "side_effects" in form
    if wish == "show":
        return await propose(visit, written=await _written(draft))
    try:
        return await _save(visit, chat, draft)
    except ReadOnlyError as error:
        problem = f"{error}, so add the case to it where it is kept"
        return await propose(visit, problem=problem, written=await _written(draft))
    except AuthoringError as error:
        return await propose(visit, 400, problem=str(error))


async def _save(visit: Visit, chat: Chat, draft: Draft) -> web.Response:
    project, file = visit.watch.plan.project, await visit.field("file")
    path = (await asyncio.to_thread(_suite_files, project, chat.bot)).get(file)
    if path is None:
        raise AuthoringError("choose one of this bot's suite files")
    added = await asyncio.to_thread(append_cases, path, [draft], project, chat.bot)
    visit.log(f"saved the case `{draft.name}` at {path}:{added.line}")
    return await _page(
        visit,
        "saved.html",
        draft=draft,
        place=f"{file}:{added.line}",
        written=await _written(draft),
        suite=await _once_loaded(visit, path, chat.bot, draft.name),
    )


async def _once_loaded(visit: Visit, path: Path, bot: str, case: str) -> str | None:
    """The suite's name, when the daemon has noticed the new case, so that links to it work."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_RELOAD_SECONDS):
            while True:
                for (of_bot, name), planned in visit.watch.plan.suites.items():
                    if (of_bot, planned.suite.path) == (bot, path) and case in planned.scripts:
                        return name
                await asyncio.sleep(0.1)
    return None


def _suite_files(project: Project, bot: str) -> dict[str, Path]:
    """The only files that the page writes to, by their paths from monitor.yaml."""
    own = sorted(suite.path for suite in project.suites if suite.bot == bot)
    paths = default_suite_file(project, bot), *own
    return {os.path.relpath(path, project.path.parent): path for path in paths}


async def _written(draft: Draft) -> dict[str, Any]:
    text = await asyncio.to_thread(case_yaml, draft)
    return {"yaml": text, "personal": await asyncio.to_thread(list, personal_data(text))}


def _ticked(form: dict[str, list[str]]) -> set[str]:
    """Ids hold the bot's words, so they are quoted to survive the page."""
    return set(map(unquote, form.get("condition", ())))


def _chat(visit: Visit) -> Chat:
    return visit.site.chats.get(visit.parts["id"])


async def _page(visit: Visit, template: str, status: int = 200, **values: Any) -> web.Response:
    path = f"/chats/{visit.parts['id']}"
    return await visit.page(template, status, chat=_chat(visit), chat_path=path, **values)
