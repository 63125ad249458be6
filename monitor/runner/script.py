"""A case made ready to play: one bot, one row of examples, and what its suite adds."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from monitor.conditions.registry import Check
from monitor.config.templates import Variables
from monitor.records.plays import CaseKey
from monitor.runner.cases import Case
from monitor.runner.redaction import Redact


@dataclass(frozen=True, slots=True)
class Script:
    key: CaseKey
    case: Case
    always: Sequence[Check]  # the suite's conditions, for every reply
    variables: Variables  # from monitor.yaml, the suite, the case and the row
    tags: frozenset[str]
    timezone: str
    redact: Redact
    fingerprint: str  # changes when an edit may change the pass rate

    @property
    def side_effects(self) -> bool:
        return self.case.side_effects or bool(self.case.setup or self.case.teardown)

    @property
    def needs_llm(self) -> bool:
        turns = self.case.turns
        checks = [*self.always, *(check for turn in turns for check in turn.conditions)]
        is_generated = any(turn.user.generate or turn.user.goal for turn in turns)
        return is_generated or any(check.is_judged for check in checks)


def fingerprint(*written: Any) -> str:
    return hashlib.sha256(orjson.dumps(written, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]
