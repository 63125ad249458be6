"""monitor.yaml."""

from pathlib import Path

from pydantic import Field

from monitor.alerts.settings import AlertSettings
from monitor.bots.registry import AnyBot
from monitor.config.values import Name, OneOrMore, RelativePath
from monitor.detection.settings import RegressionSettings
from monitor.llm.settings import LlmSettings
from monitor.net.backends import BackendSettings
from monitor.project.serving import ServingSettings
from monitor.runner.cases import Vars
from monitor.runner.redaction import Redact
from monitor.store.settings import StoreSettings


class Settings(StoreSettings, ServingSettings, AlertSettings):
    bots: dict[Name, AnyBot] = Field(min_length=1, description="The bots to watch, by name.")
    suites: OneOrMore[RelativePath] = Field(
        [Path("suites")], validate_default=True, description="Suite files, folders or patterns."
    )
    backends: dict[Name, BackendSettings] = Field(
        {}, description="APIs for `setup`, `teardown` and the `http` condition, by name."
    )
    vars: Vars = Field({}, description="Variables for every suite. These may hold secrets.")
    redact: Redact | None = Field(None, description="What to mask in every conversation.")
    llm: LlmSettings | None = Field(None, description="The judge and the generated user.")
    regression: RegressionSettings = Field(
        default_factory=RegressionSettings, description="When a drop becomes an incident."
    )
