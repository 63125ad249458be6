"""Conditions on what the bot said."""

from typing import Annotated

from pydantic import AfterValidator, Field

from monitor.conditions.base import Condition, Finding, Scene, ValueCondition
from monitor.config.matchers import fold, looked_for
from monitor.config.patterns import Pattern
from monitor.config.templates import Template
from monitor.config.values import OneOrMore
from monitor.records.text import as_text


def _not_blank(template: Template) -> Template:
    if not template.source.strip():
        raise ValueError("the text is empty, and every reply contains that")
    return template


Phrases = Annotated[OneOrMore[Annotated[Template, AfterValidator(_not_blank)]], Field(min_length=1)]


class _Comparison(Condition):
    shorthand = "text"

    ignore_case: bool = Field(True, description="Whether upper and lower case are the same.")
    ignore_unicode_form: bool = Field(
        True, description="Whether composed and decomposed characters are the same."
    )
    ignore_spacing: bool = Field(True, description="Whether any run of white space is one space.")

    def folded(self, text: str) -> str:
        return fold(
            text, case=self.ignore_case, form=self.ignore_unicode_form, spaces=self.ignore_spacing
        )

    def found(self, phrases: list[Template], scene: Scene) -> list[bool]:
        wanted = [looked_for(self.folded(phrase.text(scene.variables))) for phrase in phrases]
        said = self.folded(scene.reply.text)
        return [phrase in said for phrase in wanted]


class _AllPhrases(_Comparison):
    text: Phrases

    def check_negation(self) -> None:
        if len(self.text) > 1:
            raise ValueError(
                "under `not`, a list would hold as soon as one item is missing; "
                "use `contains_any`, or one `not` for each item"
            )


class Contains(_AllPhrases):
    """The reply holds this text, or all of these texts."""

    text: Phrases = Field(description="A text, or a list of them.")

    def check(self, scene: Scene) -> Finding:
        return _about_text(all(self.found(self.text, scene)), scene)


class ContainsAny(_Comparison):
    """The reply holds at least one of these texts."""

    text: Phrases = Field(description="A list of texts.")

    def check(self, scene: Scene) -> Finding:
        return _about_text(any(self.found(self.text, scene)), scene)


class Equals(_Comparison):
    """The whole reply is this text."""

    text: Template = Field(description="The reply.")

    def check(self, scene: Scene) -> Finding:
        wanted = self.folded(self.text.text(scene.variables))
        return _about_text(wanted == self.folded(scene.reply.text), scene)


class Matches(ValueCondition):
    """A regular expression matches somewhere in the reply. `(?i)` ignores case."""

    shorthand = "pattern"

    pattern: Pattern

    def check(self, scene: Scene) -> Finding:
        return _about_text(bool(self.pattern.search(scene.reply.text, scene.variables)), scene)


class HasButton(_AllPhrases):
    """The reply offers a button with this title or payload, or all of these."""

    needs = "buttons"

    text: Phrases = Field(description="A title or payload, or a list of them.")

    def check(self, scene: Scene) -> Finding:
        buttons = scene.reply.buttons
        offered = {
            self.folded(as_text(name)) for b in buttons for name in (b.title, b.payload) if name
        }
        held = all(self.folded(name.text(scene.variables)) in offered for name in self.text)
        return Finding(held, ", ".join(f"[{button.title}]" for button in buttons) or "no buttons")


def _about_text(held: bool, scene: Scene) -> Finding:
    return Finding(held, scene.reply.text or "a reply without text")
