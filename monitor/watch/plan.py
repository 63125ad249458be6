"""A loaded project as the scheduler and the detector see it."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property

import orjson

from monitor.alerts.receivers.base import Receiver
from monitor.detection.watched import Installation, WatchedCase, WatchedSuite
from monitor.net.access import Access
from monitor.project.project import Project
from monitor.project.suite import Suite
from monitor.records.runs import SuiteKey
from monitor.records.text import count
from monitor.runner.llm_cost import most_llm_calls
from monitor.runner.script import Script, fingerprint
from monitor.watch.timetable import Timetable, timetable

_SHORTEST_DEADLINE, _LONGEST_DEADLINE = 300, 3600
_NO_PART_OF_AN_ADDRESS = {*Receiver.model_fields, *Access.model_fields, "secret"} - {"type"}


@dataclass(frozen=True, slots=True)
class PlannedSuite:
    suite: Suite
    scripts: dict[str, Script]  # by case name
    watched: WatchedSuite
    timetable: Timetable
    deadline: float

    @property
    def key(self) -> SuiteKey:
        return self.suite.key

    def is_current(self, script: Script) -> bool:
        current = self.scripts.get(script.key.case)
        return current is not None and current.fingerprint == script.fingerprint


class Plan:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.settings = project.settings
        self.suites = {suite.key: self._planned(suite) for suite in project.suites}
        self.installation = Installation.of(each.watched for each in self.suites.values())

    def __str__(self) -> str:
        return f"{count(self.installation.cases, 'case')} in {count(len(self.suites), 'suite')}"

    def runbooks(self, bot: str) -> dict[str, str | None]:
        """By suite name."""
        return {suite.name: suite.file.runbook for suite in self.project.suites if suite.bot == bot}

    @cached_property
    def addresses(self) -> dict[str, str]:
        """For each receiver's name, a checksum of where it sends to."""
        return {receiver.name: _address(receiver) for receiver in self.settings.alerts}

    @cached_property
    def version(self) -> str:
        """Equal for replicas that can share the work."""
        suites = [
            (
                key,
                each.suite.file.schedule.source,
                each.suite.file.timezone,
                {name: script.fingerprint for name, script in each.scripts.items()},
            )
            for key, each in sorted(self.suites.items())
        ]
        return fingerprint(suites, self.addresses)

    def _planned(self, suite: Suite) -> PlannedSuite:
        bot, file = self.settings.bots[suite.bot], suite.file
        times = timetable(file.schedule.source, file.timezone, suite.key)
        cases = tuple(
            WatchedCase(
                name=script.key.case,
                fingerprint=script.fingerprint,
                critical=script.case.critical,
                side_effects=script.side_effects,
                min_pass_rate=script.case.min_pass_rate,
            )
            for script in suite.scripts
        )
        watched = WatchedSuite(
            bot=suite.bot,
            name=suite.name,
            interval=times.mean_interval,
            cases=cases,
            settings=suite.regression,
            severity=file.severity,
            labels=file.labels,
            cron_gaps=times.gaps,
            cache_lifetime=bot.cache_lifetime or 0.0,
        )
        rounds = math.ceil(len(cases) / bot.concurrency)
        slowest = rounds * max(self._slowest(script, bot.timeout) for script in suite.scripts)
        deadline = min(
            max(slowest, _SHORTEST_DEADLINE), max(times.mean_interval, _LONGEST_DEADLINE)
        )
        scripts = {script.key.case: script for script in suite.scripts}
        return PlannedSuite(suite, scripts, watched, times, file.deadline or deadline)

    def _slowest(self, script: Script, timeout: float) -> float:
        """Seconds, if every message and every LLM call takes all the time that it may."""
        messages = sum(turn.user.max_turns if turn.user.goal else 1 for turn in script.case.turns)
        llm = self.settings.llm
        return messages * timeout + (most_llm_calls(script) * llm.timeout if llm else 0)


def _address(receiver: Receiver) -> str:
    """It is stored, and a URL may hold a password, so the checksum is short and slow."""
    written = receiver.model_dump(exclude=_NO_PART_OF_AN_ADDRESS, exclude_defaults=True)
    text = orjson.dumps(written, default=str, option=orjson.OPT_SORT_KEYS)
    return hashlib.scrypt(text, salt=b"botcanary", n=2**10, r=8, p=1, dklen=4).hex()
