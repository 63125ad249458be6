"""Every bot type."""

from typing import Annotated

from monitor.bots.base import BotSettings
from monitor.config.registry import Registry

BOT_TYPES: Registry[BotSettings] = Registry(
    "bot type",
    {
        "http": "monitor.bots.http:HttpSettings",
        "rasa": "monitor.bots.rasa:RasaSettings",
        "openai": "monitor.bots.openai:OpenAiSettings",
        "websocket": "monitor.bots.websocket:WebSocketSettings",
        "a2a": "monitor.bots.a2a:A2aSettings",
        "ag-ui": "monitor.bots.ag_ui:AgUiSettings",
        "directline": "monitor.bots.directline:DirectLineSettings",
        "dialogflow-cx": "monitor.bots.dialogflow:DialogflowSettings",
    },
    default="http",
    plugins="botcanary.bots",
)

AnyBot = Annotated[BotSettings, BOT_TYPES]
