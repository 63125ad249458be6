"""Conditions on the state that the bot reached."""

from monitor.conditions.base import Finding, Scene, ValueCondition
from monitor.config.matchers import FieldMatchers, NameMatcher, PathMatchers


class Flow(ValueCondition):
    """This flow, form or topic is active; `null` for none."""

    needs = "flow"
    shorthand = "matcher"

    matcher: NameMatcher

    def check(self, scene: Scene) -> Finding:
        flow = scene.reply.flow
        return Finding(self.matcher.test(flow, scene.variables), flow or "no flow")


class Intent(ValueCondition):
    """The bot recognised this intent."""

    needs = "intent"
    shorthand = "matcher"

    matcher: NameMatcher

    def check(self, scene: Scene) -> Finding:
        intent = scene.reply.intent
        return Finding(self.matcher.test(intent, scene.variables), intent or "no intent")


class Handoff(ValueCondition):
    """The bot handed the conversation to a person (`true`), or did not (`false`)."""

    needs = "handoff"
    shorthand = "wanted"

    wanted: bool

    def check(self, scene: Scene) -> Finding:
        handoff = scene.reply.handoff
        return Finding(handoff == self.wanted, "handed off" if handoff else "no hand-off")


class Data(ValueCondition):
    """The bot's data has these values, by name or dotted path."""

    needs = "data"
    shorthand = "matchers"

    matchers: FieldMatchers

    def check(self, scene: Scene) -> Finding:
        data = scene.reply.data
        return Finding(self.matchers.test(data, scene.variables), self.matchers.describe(data))


class RawResponse(ValueCondition):
    """The raw response has these values."""

    shorthand = "matchers"

    matchers: PathMatchers

    def check(self, scene: Scene) -> Finding:
        raw = scene.reply.raw
        return Finding(self.matchers.test(raw, scene.variables), self.matchers.describe(raw))
