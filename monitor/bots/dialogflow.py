"""Dialogflow CX, through its REST API."""

import time
from functools import cached_property
from typing import Any, Self
from urllib.parse import quote

import orjson
from pydantic import Field, field_validator, model_validator

from monitor.bots.base import BotSettings, Conversation, Message
from monitor.bots.fields import expecting, read_data, read_name, read_text
from monitor.config.model import invalid
from monitor.config.templates import JsonTemplate, Variables
from monitor.config.values import ExistingFile, Text
from monitor.net.access import Url
from monitor.net.client import Client
from monitor.net.request import Request
from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Button, Reply, ToolCall
from monitor.records.text import as_text

_SCOPE = "https://www.googleapis.com/auth/dialogflow"
_JWT_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"


class DialogflowSettings(BotSettings):
    """A Dialogflow CX agent. Session parameters are the data."""

    agent: str = Field(description="Its name: projects/PROJECT/locations/REGION/agents/ID.")
    environment: Text = Field(description="The id of the environment that customers use, or draft.")
    language: Text = Field("en", description="The language code.")
    service_account_file: ExistingFile | None = Field(
        None, description="A service account's JSON key. Needs the `dialogflow` extra."
    )
    url: Url | None = Field(None, description="The API, by default that of the agent's region.")
    parameters: JsonTemplate | None = Field(None, description="Session parameters at the start.")
    disable_webhooks: bool = Field(False, description="Keep the agent from calling its back ends.")

    @field_validator("agent")
    @classmethod
    def _is_a_name(cls, agent: str) -> str:
        parts = agent.split("/")
        is_name = parts[::2] == ["projects", "locations", "agents"] and len(parts) == 6
        if "${" not in agent and not (is_name and parts[3].replace("-", "").isalnum()):
            raise ValueError("this needs the form projects/PROJECT/locations/REGION/agents/ID")
        return agent

    @model_validator(mode="after")
    def _can_sign_in(self) -> Self:
        if self.service_account_file:
            try:
                _ = self._account
            except ImportError:
                why = "this needs google-auth: in botcanary's clone, pip install '.[dialogflow]'"
                raise invalid([(("service_account_file",), why)]) from None
            except (OSError, ValueError, LookupError, TypeError):
                why = "this is not the JSON key of a service account"
                raise invalid([(("service_account_file",), why)]) from None
        elif not (self.oauth2 or self.headers or self.url):
            raise ValueError("this needs a `service_account_file`, or a token under `headers`")
        return self

    @cached_property
    def _account(self) -> tuple[Any, str, str]:
        """Its signer, its address and where it gets tokens."""
        from google.auth import crypt

        assert self.service_account_file
        key = orjson.loads(self.service_account_file.read_text("utf-8-sig"))
        signer = crypt.RSASigner.from_service_account_info(key)  # type: ignore[no-untyped-call]
        return signer, key["client_email"], key["token_uri"]

    @property
    def obtains_tokens(self) -> bool:
        return bool(self.service_account_file) or super().obtains_tokens

    def token_request(self) -> Request:
        if not self.service_account_file:
            return super().token_request()
        from google.auth import jwt

        signer, email, url = self._account
        now = int(time.time())
        claims = {"iss": email, "aud": url, "scope": _SCOPE, "iat": now, "exp": now + 3600}
        assertion = jwt.encode(signer, claims).decode()  # type: ignore[no-untyped-call]
        return Request.form("POST", url, {"grant_type": _JWT_GRANT, "assertion": assertion})

    def session_url(self, session: str) -> str:
        region = self.agent.split("/")[3]
        prefix = "" if region == "global" else f"{region}-"
        api = self.url or f"https://{prefix}dialogflow.googleapis.com"
        environment = self.environment.rpartition("/")[2]  # the console copies its whole name
        within = "" if environment.lower() == "draft" else f"/environments/{quote(environment)}"
        return f"{api.rstrip('/')}/v3/{self.agent}{within}/sessions/{session}"

    def exposes(self) -> frozenset[str]:
        return frozenset({"buttons", "flow", "intent", "handoff", "data", "tool_calls"})

    def conversation(self, client: Client, variables: Variables) -> "DialogflowConversation":
        return DialogflowConversation(self, client, variables)


class DialogflowConversation(Conversation[DialogflowSettings]):
    async def send(self, message: Message) -> Reply:
        settings = self.settings
        options: dict[str, Any] = {"disableWebhook": settings.disable_webhooks}
        if settings.parameters and not self.history:
            options["parameters"] = settings.parameters.fill(self.variables)
        body = {
            "queryInput": {"text": {"text": message.text}, "languageCode": settings.language},
            "queryParams": options,
            "responseView": "DETECT_INTENT_RESPONSE_VIEW_FULL",  # the others leave out the tools
        }
        url = f"{settings.session_url(self.session_id)}:detectIntent"
        response = (await self.channel.fetch(Request.json("POST", url, body))).json()
        with expecting("Dialogflow CX", response):
            return _read(response)


def _read(response: Any) -> Reply:
    """Google's JSON leaves out whatever is empty."""
    result = response["queryResult"]
    result.pop("diagnosticInfo", None)  # large, and repeats the rest
    for status in result.get("webhookStatuses", ()):
        if status.get("code"):
            raise PlayError(Reason.BOT_ERROR, "a webhook of the agent failed", as_text(status))
    messages, blocks = result.get("responseMessages", ()), result.get("traceBlocks", ())
    playbooks = [block.get("playbookTraceMetadata", {}).get("displayName") for block in blocks]
    uses = [action.get("toolUse") for block in blocks for action in block.get("actions", ())]
    asked = [each["toolCall"] for each in messages if "toolCall" in each]
    reply = Reply(
        text=read_text([each.get("text", {}).get("text") for each in messages]),
        buttons=[button for each in messages for button in _buttons(each.get("payload", {}))],
        flow=read_name([playbooks, result.get("currentFlow", {}).get("displayName")]),
        intent=read_name(result.get("match", {}).get("intent", {}).get("displayName")),
        handoff=any("liveAgentHandoff" in each for each in messages),
        data=read_data(result.get("parameters")),
        trace_id=read_name(response.get("responseId")),
        raw=response,
    )
    for use in filter(None, uses):
        name = read_text(use.get("action") or use["displayName"])
        call = ToolCall(name, use.get("inputActionParameters"), use.get("outputActionParameters"))
        reply.tool_calls.append(call)
    for each in asked:  # a function for the client to run, which the trace may list too
        call = ToolCall(read_text(each["action"]), each.get("inputParameters"))
        if call not in reply.tool_calls:
            reply.tool_calls.append(call)
    return reply


def _buttons(payload: dict[str, Any]) -> list[Button]:
    """The chips and buttons of Dialogflow Messenger. A payload of another shape has none."""
    rows = payload.get("richContent")
    rows = [row for row in rows if isinstance(row, list)] if isinstance(rows, list) else []
    items = [item for row in rows for item in row if isinstance(item, dict)]
    return [
        Button(read_text(option.get("text")))
        for item in items
        if item.get("type") in ("chips", "button")
        for option in item.get("options", [item])
    ]
