"""Conditions made of other conditions. What is undecided stays so, unless the rest settles it."""

from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field, field_validator

from monitor.conditions.base import Condition, Finding, Scene, ValueCondition
from monitor.conditions.registry import Check
from monitor.config.patterns import SlowPatternError
from monitor.records.outcomes import PlayError


class Not(ValueCondition):
    """The condition inside does not hold."""

    shorthand = "inner"

    inner: Check

    @field_validator("inner")
    @classmethod
    def _can_be_negated(cls, inner: Check) -> Check:
        inner.condition.check_negation()
        return inner

    def leaves(self) -> Sequence[Condition]:
        return self.inner.leaves

    def check(self, scene: Scene) -> Finding:
        finding = self.inner.condition.check(scene)
        return finding if finding.held is None else finding._replace(held=not finding.held)


class _Group(ValueCondition):
    shorthand = "members"
    settled_by: ClassVar[bool]

    members: list[Check] = Field(min_length=1)

    def leaves(self) -> Sequence[Condition]:
        return [leaf for member in self.members for leaf in member.leaves]

    def check(self, scene: Scene) -> Finding:
        findings = [_finding(member, scene) for member in self.members]
        for deciding in (self.settled_by, None):
            for finding in findings:
                if finding.held is deciding:
                    return finding
        return Finding(not self.settled_by, "; ".join(dict.fromkeys(f.observed for f in findings)))


class AnyOf(_Group):
    """At least one of these conditions holds."""

    settled_by = True


class AllOf(_Group):
    """All of these conditions hold; for use inside `any_of` and `not`."""

    settled_by = False


def _finding(member: Check, scene: Scene) -> Finding:
    try:
        return member.condition.check(scene)
    except SlowPatternError:
        raise  # for a second try, with more time
    except PlayError as error:
        return Finding.undecided(error)
