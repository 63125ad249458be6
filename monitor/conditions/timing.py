"""Conditions on how long the bot took."""

from pydantic import Field

from monitor.conditions.base import Finding, Scene, ValueCondition
from monitor.config.values import Duration, format_duration


class MaxLatency(ValueCondition):
    """The whole reply came within this time, such as `2s`."""

    shorthand = "limit"

    limit: Duration = Field(gt=0)

    def check(self, scene: Scene) -> Finding:
        latency = scene.reply.latency
        return Finding(latency <= self.limit, format_duration(latency))
