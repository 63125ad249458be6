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
    },
    default="http",
    plugins="botcanary.bots",
)

AnyBot = Annotated[BotSettings, BOT_TYPES]
