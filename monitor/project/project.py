"""monitor.yaml and its suites, validated."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from monitor.project.settings import Settings
from monitor.project.suite import Suite
from monitor.records.plays import CaseKey
from monitor.runner.coordination import Coordination
from monitor.runner.runner import Runner
from monitor.runner.script import Script

if TYPE_CHECKING:
    from monitor.llm.ledger import Ledger


@dataclass(frozen=True)
class Project:
    path: Path
    settings: Settings
    suites: list[Suite]

    @property
    def scripts(self) -> list[Script]:
        return [script for suite in self.suites for script in suite.scripts]

    def suite(self, bot: str, name: str) -> Suite | None:
        return next((suite for suite in self.suites if suite.key == (bot, name)), None)

    def script(self, key: CaseKey) -> Script | None:
        return self._by_key.get(key)

    @cached_property
    def _by_key(self) -> dict[CaseKey, Script]:
        return {script.key: script for script in self.scripts}

    def runner(
        self, coordination: Coordination | None = None, ledger: "Ledger | None" = None
    ) -> Runner:
        """Without `coordination` and `ledger`, locks and the LLM budget last for this process."""
        llm = None
        if self.settings.llm:
            from monitor.llm.client import Llm

            llm = Llm(self.settings.llm, ledger)
        return Runner(self.settings.bots, self.settings.backends, llm, coordination)
