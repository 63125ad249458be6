"""A case on its way into a suite file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# A condition as a suite writes it. Texts in it are templates: pass others' words through `literal`.
Written = dict[str, Any]

MASKED = "part of this message was masked; put test data or a variable in its place"


class AuthoringError(Exception):
    """Its message is for the user."""


@dataclass(frozen=True, slots=True)
class Note:
    """Written as a comment. With a `why`, it is something that could not be carried over."""

    text: str
    why: str = ""
    line: int | None = None  # in the file that it came from
    path: Path | None = None  # if that is not the case's own
    is_doubt: bool = False  # it was carried over, but maybe not as it was meant

    def __str__(self) -> str:
        if self.why:
            return f"not imported ({self.why}): {self.text}"
        return f"please check: {self.text}" if self.is_doubt else self.text


@dataclass(slots=True)
class DraftTurn:
    user: str | Written
    items: list[Written | Note] = field(default_factory=list)
    line: int | None = None

    @property
    def has_conditions(self) -> bool:
        return not all(isinstance(item, Note) for item in self.items)


@dataclass(slots=True)
class Draft:
    name: str
    turns: list[DraftTurn] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)  # before the first turn
    description: str = ""
    vars: dict[str, str] = field(default_factory=dict)
    side_effects: bool = False

    def note(
        self, text: str, why: str = "", line: int | None = None, path: Path | None = None
    ) -> None:
        self.add(Note(text, why, line, path))

    def add(self, note: Note) -> None:
        """Leave a comment after what the draft holds so far."""
        (self.turns[-1].items if self.turns else self.notes).append(note)

    def all_notes(self) -> list[Note]:
        in_turns = (item for turn in self.turns for item in turn.items)
        return self.notes + [item for item in in_turns if isinstance(item, Note)]


def literal(text: str) -> str:
    """The template that stands for exactly this text."""
    return text.replace("{{", "{{ '{{' }}") if "{{" in text else text
