"""Conditions on the tools that the bot called."""

from pydantic import Field

from monitor.conditions.base import Condition, Finding, Scene, ValueCondition
from monitor.config.matchers import FieldMatchers, Matcher, NameMatcher
from monitor.config.templates import Variables
from monitor.records.plays import ToolCall
from monitor.records.text import as_json_text


class Tool(Condition):
    """The bot called this tool."""

    needs = "tool_calls"
    shorthand = "name"

    name: NameMatcher = Field(description="The tool's name, or a matcher for it.")
    args: FieldMatchers | None = Field(None, description="A subset of its arguments.")
    result: Matcher | None = Field(None, description="A matcher for what it returned.")
    times: int | None = Field(
        None, ge=0, le=10_000, description="Exactly so often; by default at least once."
    )

    def fits(self, call: ToolCall, variables: Variables) -> bool:
        return (
            self.name.test(call.name, variables)
            and (self.args is None or self.args.test(call.args, variables))
            and (self.result is None or self.result.test(call.result, variables))
        )

    def check(self, scene: Scene) -> Finding:
        calls = scene.tool_calls
        fitting = sum(self.fits(call, scene.variables) for call in calls)
        held = fitting > 0 if self.times is None else fitting == self.times
        return Finding(held, describe_calls(calls, results=self.result is not None))


class ToolsInOrder(ValueCondition):
    """The bot called these tools in this order, maybe with others in between."""

    needs = "tool_calls"
    shorthand = "steps"

    steps: list[Tool] = Field(min_length=1)

    def check(self, scene: Scene) -> Finding:
        remaining = iter(scene.tool_calls)
        held = all(
            any(step.fits(call, scene.variables) for call in remaining)
            for step in self.steps
            for _ in range(1 if step.times is None else step.times)
        ) and all(step.check(scene).held for step in self.steps)
        results = any(step.result for step in self.steps)
        return Finding(held, describe_calls(scene.tool_calls, results=results))


def describe_calls(calls: list[ToolCall], *, results: bool = False) -> str:
    described = [
        f"{call.name}({'' if call.args is None else as_json_text(call.args)})"
        + (f" -> {as_json_text(call.result)}" if results and call.result is not None else "")
        for call in calls
    ]
    return ", ".join(described) or "no tool calls"
