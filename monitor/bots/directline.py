"""Direct Line 3.0, for the Bot Framework and Copilot Studio."""

import asyncio
from typing import Any, Self
from urllib.parse import quote, urlsplit

from pydantic import Field, model_validator

from monitor.bots.base import BotSettings, Conversation, Message
from monitor.bots.fields import expecting, read_text
from monitor.config import secrets
from monitor.config.templates import JsonTemplate, Variables
from monitor.config.values import Duration
from monitor.net.access import Url
from monitor.net.client import Client
from monitor.net.request import Request, with_query
from monitor.net.response import too_large
from monitor.net.tokens import obtaining_token, token_in
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Button, Reply

_GLOBAL_URL = "https://directline.botframework.com/v3/directline"
_REGION_PATH = "/powervirtualagents/regionalchannelsettings"
_SIGN_IN_ONLY = "IntegratedAuthenticationNotSupportedInChannel"


class DirectLineSettings(BotSettings):
    """A Bot Framework bot or a Copilot Studio agent."""

    secret: str | None = Field(None, pattern=r"^[!-~]+$", description="The channel's secret.")
    token_url: Url | None = Field(
        None, description="Copilot Studio's token endpoint, in place of `secret`."
    )
    url: Url | None = Field(
        None, description="The service. By default the global one, or the region of `token_url`."
    )
    greeting: bool = Field(False, description="Send `startConversation`, and await the greeting.")
    locale: str | None = Field(None, description="Sent with each message, such as de-DE.")
    channel_data: JsonTemplate | None = Field(None, description="Sent with each message.")
    quiet: Duration = Field(2, gt=0, description="The silence after which a reply is complete.")
    poll: Duration = Field(0.5, gt=0, description="How often to ask for new messages.")

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if (self.secret is None) == (self.token_url is None):
            raise ValueError("this needs either a `secret` or a `token_url`")
        return self

    def exposes(self) -> frozenset[str]:
        return frozenset({"buttons", "handoff"})

    def conversation(self, client: Client, variables: Variables) -> "DirectLineConversation":
        return DirectLineConversation(self, client, variables)


class DirectLineConversation(Conversation[DirectLineSettings]):
    def __init__(self, settings: DirectLineSettings, client: Client, variables: Variables) -> None:
        super().__init__(settings, client, variables)
        self._user = f"dl_{self.session_id}"
        self._token = settings.secret
        self._watermark: str | None = None
        self._sent: set[str] = set()
        self._room = 0  # the bytes that the present reply may still take

    async def open(self) -> Reply | None:
        service = self.settings.url or _GLOBAL_URL
        if self.settings.token_url:
            with self.channel.our_time(), obtaining_token():
                service = await self._sign_in(self.settings.token_url)
        conversations = f"{service.rstrip('/')}/conversations"
        with self.during("opening the conversation"):
            opened = await self._fetch(Request("POST", conversations))
        with expecting("Direct Line", opened):
            self._url = f"{conversations}/{quote(opened['conversationId'], safe='')}/activities"
            self.session_id = opened["conversationId"]
        if self.settings.greeting:
            return await self._exchange({"type": "event", "name": "startConversation"})
        return None

    async def send(self, message: Message) -> Reply:
        payload = message.button and message.button.payload
        if isinstance(payload, dict):
            return await self._exchange({"type": "message", **payload})
        return await self._exchange({"type": "message", "text": payload or message.text})

    async def _sign_in(self, token_url: str) -> str:
        """Takes a token, which is good for one conversation. Returns the service to use it on."""
        issuer = self.channel.client.channel(self.variables)
        self._token = token_in((await issuer.fetch(Request("GET", token_url))).json(), "token")
        secrets.register_while(self, self._token)
        if self.settings.url:
            return self.settings.url
        region_url = urlsplit(token_url)._replace(path=_REGION_PATH).geturl()
        region = (await issuer.fetch(Request("GET", region_url))).json()
        with expecting("Copilot Studio", region):
            return f"{region['channelUrlsById']['directline'].rstrip('/')}/v3/directline"

    async def _fetch(self, request: Request) -> Any:
        request.headers["authorization"] = f"Bearer {self._token}"
        response = await self.channel.fetch(request, check=False)
        if response.status == 403 and "TokenExpired" in response.text:
            raise PlayError(Reason.CREDENTIALS, "the conversation has outlived its token")
        response.raise_for_status()
        self._room -= len(response.body)
        return response.json()

    async def _exchange(self, activity: dict[str, Any]) -> Reply:
        settings = self.settings
        activity["from"] = {"id": self._user, "role": "user"}
        if settings.locale:
            activity["locale"] = settings.locale
        if settings.channel_data:
            activity["channelData"] = settings.channel_data.fill(self.variables)
        self._room = int(settings.max_reply_size)
        posted = await self._fetch(Request.json("POST", self._url, activity))
        reply, received, last_heard = Reply(), [], 0.0
        with expecting("Direct Line", posted):
            self._sent.add(ours := posted["id"])
        while True:
            news = await self._poll()
            received += news
            with expecting("Direct Line", news):
                # A welcome answers another activity than ours, so the reply is still to come.
                answers = [a for a in news if _says(a) and a.get("replyToId") in (None, ours)]
            if answers and not reply.latency:
                self.allow_for_silence(settings.quiet + settings.poll)
            if answers or (reply.latency and any(map(_says, news))):
                reply.latency = self.elapsed()
            last_heard = self.elapsed() if news else last_heard
            expects_input = any(each.get("inputHint") == "expectingInput" for each in answers)
            if expects_input or (reply.latency and self.elapsed() - last_heard >= settings.quiet):
                return _read(received, reply)
            await asyncio.sleep(settings.poll)

    async def _poll(self) -> list[Any]:
        """The bot's new activities. Ours come back too, maybe under another user id."""
        query = {"watermark": self._watermark} if self._watermark else {}
        page = await self._fetch(Request("GET", with_query(self._url, query), is_poll=True))
        if self._room < 0:
            raise too_large(self.settings.max_reply_size)
        with expecting("Direct Line", page):
            self._watermark = page.get("watermark") or self._watermark
            return [
                each
                for each in page["activities"]
                if each.get("id") not in self._sent
                and each["from"].get("id") != self._user
                and each["from"].get("role") != "user"
            ]


def _says(activity: dict[str, Any]) -> bool:
    return activity.get("type") in ("message", "endOfConversation") or _hands_off(activity)


def _hands_off(activity: dict[str, Any]) -> bool:
    return activity.get("type") == "event" and activity.get("name") == "handoff.initiate"


def _read(activities: list[Any], reply: Reply) -> Reply:
    reply.raw = {"activities": activities}
    texts: list[Any] = []
    with expecting("Direct Line", reply.raw):
        for activity in (each for each in activities if each.get("type") == "message"):
            texts.append(activity.get("text"))
            for attachment in activity.get("attachments") or ():
                _read_card(attachment.get("content"), texts, reply.buttons)
            actions = (activity.get("suggestedActions") or {}).get("actions") or ()
            reply.buttons += map(_button, actions)
        reply.text = read_text(texts)
    reply.handoff = any(map(_hands_off, activities))
    if _SIGN_IN_ONLY in reply.text:
        detail = 'the agent is set to "Authenticate with Microsoft", which Direct Line cannot use'
        raise PlayError(Reason.BOT_ERROR, detail, reply.text)
    return reply


def _read_card(node: Any, texts: list[Any], buttons: list[Button]) -> None:
    """A hero card or an Adaptive Card, as a user would read it."""
    if isinstance(node, list):
        for item in node:
            _read_card(item, texts, buttons)
    elif isinstance(node, dict) and node.get("type") == "Action.Submit":
        data = node.get("data")
        buttons.append(Button(read_text(node.get("title")), _submitted(data)))
    elif isinstance(node, dict):
        texts += [node[k] for k in ("title", "subtitle", "text") if isinstance(node.get(k), str)]
        buttons += map(_button, node.get("buttons") or ())
        for key in ("body", "items", "columns", "inlines", "actions"):
            _read_card(node.get(key), texts, buttons)


def _button(action: dict[str, Any]) -> Button:
    title, value = read_text(action.get("title") or action.get("value")), action.get("value")
    if action.get("type") == "messageBack":
        return Button(title, {"text": action.get("text"), "value": value})
    return Button(title, _submitted(value))


def _submitted(value: Any) -> Any:
    """A text is sent as the message; anything else as the activity's `value`."""
    return value if value is None or isinstance(value, str) else {"value": value}
