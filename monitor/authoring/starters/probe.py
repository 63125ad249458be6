"""Sends a proposed bot one message, and completes the proposal from what comes back."""

import os
import re
from contextlib import aclosing
from typing import Any

from pydantic import ValidationError

from monitor.authoring.starters import paths
from monitor.authoring.starters.proposal import Proposal
from monitor.bots.base import Message
from monitor.bots.events import Gathering, decoded
from monitor.bots.fields import shape_of
from monitor.bots.http import HttpConversation, HttpSettings
from monitor.config import secrets
from monitor.config.model import explain
from monitor.net.client import Client
from monitor.net.response import Response
from monitor.net.streams import json_lines, sse
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Reply
from monitor.records.text import as_text
from monitor.runner.variables import new_id

_SESSION_KEYS = [f"{word}_id" for word in paths.SESSION_WORDS]
_SESSION_TEMPLATE = re.compile(r"\{\{ (session_id|session_uuid|conversation_id) \}\}")


class _Probe(HttpConversation):
    """Takes whatever comes: one JSON value, or a stream's events."""

    format: str | None = None
    is_plain_text = False

    async def read(self, response: Response) -> Reply:
        label = response.headers.get("content-type", "")
        body = (await response.read()).lstrip()
        if "event-stream" in label or body.startswith((b"data:", b"event:")):
            self.format = "jsonl" if body.startswith(b"{") else "sse"
        elif re.search("ndjson|jsonl", label) or re.match(rb"\{.*\}\s*\n\s*\{", body):
            self.format = "jsonl"
        elif "text/plain" in label and not body.startswith((b"{", b"[")):
            self.format, self.is_plain_text = "jsonl", True  # each line is an event's `data`
        else:
            return Reply(raw=response.json())

        async def chunks() -> Any:
            yield body

        split = sse if self.format == "sse" else json_lines
        return Reply(raw=[event async for event in decoded(split(chunks()))])


async def probe(proposal: Proposal) -> Reply:
    """The reply as the suggested paths read it. Raises PlayError, and then changes nothing."""
    values = proposal.credentials.values
    for value in values.values():
        secrets.register(value)
    settings = _validated(proposal.settings, values)
    async with aclosing(Client(settings)) as client:
        conversation = _Probe(settings, client, {"session_id": f"botcanary-{new_id()}"})
        conversation.settings = settings.model_copy(update={"keep": {}})  # not yet known
        raw = (await conversation.ask(Message(proposal.message))).raw
    if conversation.format:
        reply, ending = paths.for_stream(raw) or (None, {})
        join = {"join": "\n"} if conversation.is_plain_text else {}
        found = {"stream": {"format": conversation.format, **ending, **join}, "reply": reply}
    elif paths.is_failure(raw):
        raise PlayError(Reason.BOT_ERROR, "the bot reported an error", as_text(raw))
    else:
        found = {"reply": paths.for_response(raw, proposal.message)}
    if not found["reply"]:
        raise PlayError(Reason.REPLY_SHAPE, f"nothing looks like a reply in {shape_of(raw)}")
    read = _read(_validated(proposal.settings | found, values), raw)
    del proposal.settings["reply"]
    _keep_session(proposal, raw if conversation.format else [raw], conversation.session_id)
    proposal.settings |= found
    return read


def _keep_session(proposal: Proposal, documents: list[Any], ours: str) -> None:
    """A bot that answers with another session id than ours wants that one back."""
    for place, value in paths.leaves(proposal.settings):
        sent = _SESSION_TEMPLATE.fullmatch(str(value))
        keys = (paths.field_name(place), *_SESSION_KEYS) if sent else ()
        handed = next(filter(None, (paths.find_key(documents, key) for key in keys)), None)
        if sent and handed:
            if handed[1] != ours:
                _send_back(proposal, sent[1], handed[0])
            return


def _send_back(proposal: Proposal, variable: str, place: paths.Place) -> None:
    settings, path, name = proposal.settings, paths.path_to(place), paths.field_name(place)
    if proposal.is_guess and name not in settings["body"]:
        settings["body"][name] = "{{ conversation_id }}"
        settings["keep"] = {"conversation_id": {"path": path, "initial": None}}
        proposal.notes.append(
            f"The bot made its own `{name}`, which `body` sends back under that name. See in "
            "`botcanary chat` whether it remembers the message before."
        )
    elif "keep" in settings:
        settings["keep"]["conversation_id"]["path"] = path
    else:
        settings["keep"] = {variable: path}


def _read(settings: HttpSettings, raw: Any) -> Reply:
    if not settings.stream:
        return settings.reply.read(raw)
    gathering = Gathering(settings.reply, settings.stream.until, settings.stream.join)
    for event in raw:
        gathering.add(event, float)
    return gathering.reply()


def _validated(written: dict[str, Any], values: dict[str, str]) -> HttpSettings:
    def fill(reference: re.Match[str]) -> str:
        if not reference[1]:
            return "${"
        if value := values.get(reference[1]) or os.environ.get(reference[1]):
            secrets.register(value)
            return value
        raise PlayError(Reason.TEMPLATE, f"the environment variable `{reference[1]}` is not set")

    def filled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return [filled(item) for item in value]
        return re.sub(r"\$\$\{|\$\{(\w+)\}", fill, value) if isinstance(value, str) else value

    try:
        return HttpSettings.model_validate(filled(written))
    except ValidationError as error:
        raise PlayError(Reason.TEMPLATE, "; ".join(why for _, why in explain(error))) from None
