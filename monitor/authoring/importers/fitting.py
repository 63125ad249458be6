"""Turns into comments what would not be valid, or what this bot cannot show."""

from collections.abc import Iterable
from functools import cache

from pydantic import TypeAdapter, ValidationError

from monitor.authoring.draft import Draft, DraftTurn, Note, Written
from monitor.authoring.importers.rasa_e2e import TRACKER
from monitor.authoring.target import surroundings
from monitor.authoring.yaml_text import condition_text
from monitor.conditions.registry import Check
from monitor.config.model import explain
from monitor.config.reader import YamlError, YamlReader
from monitor.project.project import Project
from monitor.project.references import References


class Fitting:
    """Without a project, only what is invalid in itself becomes a comment."""

    def __init__(self, project: Project | None = None, bot: str | None = None) -> None:
        self._name = bot
        self._bot = project.settings.bots[bot] if project and bot else None
        self._references = References(surroundings(project), bot) if project and bot else None
        self._adapter = TypeAdapter(Check)
        self._objection = cache(self._find_objection)

    def fit(self, drafts: Iterable[Draft]) -> None:
        can_press = self._bot is None or "buttons" in self._bot.exposes()
        for turn in (turn for draft in drafts for turn in draft.turns):
            turn.items = [self._item(item, turn) for item in turn.items]
            if isinstance(turn.user, dict) and "press" in turn.user and not can_press:
                why = f"the bot `{self._name}` does not expose `buttons`, so the title is sent"
                turn.items.insert(0, Note(condition_text(turn.user), why, turn.line))
                turn.user = turn.user["press"]

    def _item(self, item: Written | Note, turn: DraftTurn) -> Written | Note:
        if isinstance(item, Note):
            return item
        text = condition_text(item)
        why = self._objection(text)
        return Note(text, why, turn.line) if why else item

    def _find_objection(self, text: str) -> str | None:
        try:
            check = self._adapter.validate_python(YamlReader(text.encode()).read())
        except ValidationError as error:
            return explain(error)[0][1]
        except YamlError as error:
            return str(error)
        if self._bot is None or self._references is None:
            return None
        if TRACKER in text and not (self._bot.type == "rasa" and "data" in self._bot.exposes()):
            return f"the bot `{self._name}` has no Rasa tracker"
        # What follows the semicolon is advice, which would be repeated on every turn.
        found = self._references.in_conditions([check], set())
        return next((why.partition(";")[0] for _, why in found), None)
