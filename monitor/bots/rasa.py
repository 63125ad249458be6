"""Rasa: the REST channel for the reply, and the tracker for the state."""

from typing import Any

from pydantic import Field

from monitor.bots.base import BotSettings, Conversation, Message
from monitor.bots.fields import expecting, read_buttons, read_data, read_name, read_text
from monitor.config.templates import JsonTemplate, Variables
from monitor.net.access import Url
from monitor.net.client import Client
from monitor.net.request import Request, with_query
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Reply, ToolCall
from monitor.records.text import as_text

_WEBHOOK = "/webhooks/rest/webhook"
_BOOKKEEPING = ("action_listen", "action_session_start")
_HANDOFF_FLOW = "pattern_human_handoff"


class RasaSettings(BotSettings):
    """Rasa's REST channel. Slots are data, forms and flows are the flow, actions are tools."""

    url: Url = Field(description="The server, such as http://rasa:5005.")
    token: str | None = Field(None, description="The server's `--auth-token`.")
    tracker: bool = Field(True, description="Whether to read the state; needs `--enable-api`.")
    metadata: JsonTemplate | None = Field(None, description="Sent with each message.")

    def exposes(self) -> frozenset[str]:
        state = ("flow", "intent", "handoff", "data", "tool_calls") if self.tracker else ()
        return frozenset(("buttons", *state))

    def how_to_expose(self, field: str) -> str:
        return "set `tracker: true` in monitor.yaml"

    def conversation(self, client: Client, variables: Variables) -> "RasaConversation":
        return RasaConversation(self, client, variables)


class RasaConversation(Conversation[RasaSettings]):
    async def send(self, message: Message) -> Reply:
        server = self.settings.url.rstrip("/").removesuffix(_WEBHOOK)
        pressed = message.button and message.button.payload
        body = {"sender": self.session_id, "message": as_text(pressed or message.text)}
        if self.settings.metadata:
            body["metadata"] = self.settings.metadata.fill(self.variables)
        messages = (await self.channel.fetch(Request.json("POST", server + _WEBHOOK, body))).json()
        reply = Reply(latency=self.elapsed(), raw={"messages": messages})
        if messages == []:
            raise PlayError(Reason.BOT_ERROR, "Rasa sent no message, as it does after an exception")
        with expecting("Rasa", reply.raw):
            reply.text = read_text([each.get("text") for each in messages])
            reply.buttons = read_buttons([each.get("buttons") for each in messages])
            if self.settings.tracker:
                reply.raw["tracker"] = await self._tracker(server)
                _read_state(reply.raw["tracker"], reply)
        return reply

    async def _tracker(self, server: str) -> Any:
        query = {"token": self.settings.token} if self.settings.token else {}
        url = with_query(f"{server}/conversations/{self.session_id}/tracker", query)
        try:
            return (await self.channel.fetch(Request("GET", url))).json()
        except PlayError as error:
            is_refused = error.reason is Reason.HTTP_STATUS
            hint = " (it needs `--enable-api` and `token`)" if is_refused else ""
            raise error.during(f"the tracker{hint}") from None


def _read_state(tracker: Any, reply: Reply) -> None:
    kinds = [event["event"] for event in tracker["events"]]
    start = max((n for n, kind in enumerate(kinds) if kind == "user"), default=0)
    events = tracker["events"] = tracker["events"][start:]

    def of_kind(kind: str) -> list[Any]:
        return [event for event in events if event["event"] == kind]

    reply.data = read_data(tracker["slots"])
    if of_kind("flow_completed"):  # which resets the flow's slots
        reply.data |= {e["name"]: e["value"] for e in of_kind("slot") if e["value"] is not None}
    flows = [frame["flow_id"] for frame in tracker.get("stack") or [] if frame.get("flow_id")]
    own_flows = [flow for flow in flows if not flow.startswith("pattern_")]
    reply.flow = read_name([own_flows, (tracker.get("active_loop") or {}).get("name")])
    reply.handoff = _HANDOFF_FLOW in flows + [e.get("flow_id") for e in of_kind("flow_started")]
    reply.intent = read_name((tracker["latest_message"].get("intent") or {}).get("name"))
    actions = [event["name"] for event in of_kind("action")]
    reply.tool_calls = [ToolCall(str(name)) for name in actions if name not in _BOOKKEEPING]
    reply.model = read_name([(event.get("metadata") or {}).get("model_id") for event in events])
