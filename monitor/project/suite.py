"""A suite file, and a suite made ready to run against one bot."""

import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, field_validator

from monitor.conditions.registry import Check
from monitor.config.model import Model, invalid
from monitor.config.schedule import Schedule
from monitor.config.values import Duration, Name, OneOrMore, TimeZone
from monitor.detection.settings import RegressionSettings
from monitor.records.incidents import Severity
from monitor.runner.cases import Case, Vars
from monitor.runner.redaction import Redact
from monitor.runner.script import Script

_LABEL_NAME = re.compile(r"[a-zA-Z][a-zA-Z0-9_]*")
_OWN_LABELS = (
    "bot",
    "suite",
    "case",
    "kind",
    "severity",
    "runbook",
    "alertname",
    "job",
    "instance",
)


class SuiteFile(Model):
    name: Name | None = Field(None, description="By default the file's name.")
    description: str = Field("", description="For people.")
    bot: OneOrMore[Name] = Field(
        [], description="The bot, or several. Optional when there is only one."
    )
    schedule: Schedule = Field(Schedule("5m"), description="An interval from 1s up, or cron.")
    timezone: TimeZone = Field("UTC", description="For a cron schedule and for `today`.")
    deadline: Duration | None = Field(
        None,
        gt=0,
        description="When a scheduled run is ended. By default, when every turn of it could "
        "have timed out, but not before 5 minutes, nor after both an hour and one interval.",
    )
    severity: Severity = Field(Severity.ERROR, description="Of its incidents.")
    labels: dict[str, str] = Field({}, description="Added to its alerts, for routing.")
    runbook: str | None = Field(None, description="A link or a hint, shown in its alerts.")
    regression: RegressionSettings | None = Field(
        None, description="Overrides monitor.yaml's, key by key."
    )
    tags: OneOrMore[Name] = Field([], description="For `run --tag`; all its cases have them.")
    vars: Vars = Field({}, description="Variables for all its cases.")
    redact: Redact | None = Field(None, description="What to mask, besides monitor.yaml's.")
    conditions: OneOrMore[Check] = Field([], description="What has to hold for every reply.")
    cases: list[Case] = Field(description="The conversations.")

    @field_validator("labels")
    @classmethod
    def _suit_prometheus(cls, labels: dict[str, str]) -> dict[str, str]:
        problems = []
        for name in labels:
            if name in _OWN_LABELS:
                problems.append(((name,), f"the label `{name}` is set by botcanary or Prometheus"))
            elif not _LABEL_NAME.fullmatch(name):
                problems.append(((name,), f"the label `{name}` needs letters, digits and _ only"))
        if problems:
            raise invalid(problems)
        return labels


@dataclass(frozen=True, slots=True)
class Suite:
    bot: str
    name: str
    path: Path
    file: SuiteFile  # without its cases, which are in `scripts`
    regression: RegressionSettings
    scripts: list[Script]

    @property
    def key(self) -> tuple[str, str]:
        return self.bot, self.name
