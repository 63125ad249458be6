"""The questions that `botcanary chat` asks on the way from a conversation to a case."""

import re
from collections.abc import Coroutine
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

import typer

from monitor.authoring.chat import REPLAYS, Chat
from monitor.authoring.draft import AuthoringError, Draft
from monitor.authoring.suggestions import Suggestion
from monitor.authoring.suite_file import ReadOnlyError, append_cases
from monitor.authoring.target import default_suite_file
from monitor.authoring.yaml_text import case_yaml
from monitor.cli import authoring
from monitor.cli.authoring import tell
from monitor.project.project import Project
from monitor.records.text import count, one_line

T = TypeVar("T")


class Wait(Protocol):
    def __call__(self, work: Coroutine[Any, Any, T]) -> T: ...


@dataclass
class Saving:
    wait: Wait
    project: Project
    output: Path | None
    name: str | None
    side_effects: bool
    always_check: bool
    _checked: tuple[Chat, int] | None = field(default=None, init=False)

    @property
    def is_wanted(self) -> bool:
        return bool(self.output or self.name)

    def check(self, chat: Chat, *, ask_first: bool) -> None:
        chat.require_turns()
        warning = f"This talks to the bot again: {REPLAYS} more times, with all that it does then."
        if not ask_first:
            tell(warning)
        elif not confirm(f"{warning} Go on?", False):
            return
        checked = self.wait(chat.check())
        for failure in dict.fromkeys(checked.failures):
            tell(f"  a replay stopped at {failure}", "red")
        if not checked.completed:
            raise AuthoringError("no replay reached the end, so this case would not pass")
        self._checked = chat, len(chat.exchanges)
        for each in checked.dropped:
            tell(f"  varies, dropped:  {each.text}")
        for each in checked.generalised:
            tell(f"  varies, now:      {each.text}")
        steady = "" if checked.dropped or checked.generalised else "; no condition had to change"
        tell(f"{checked.completed} of {REPLAYS} replays reached the end{steady}.")

    def save(self, chat: Chat, name: str, *, is_person: bool) -> bool:
        """False if the user gave up."""
        chat.require_turns()
        if self.always_check and self._checked != (chat, len(chat.exchanges)):
            self.check(chat, ask_first=False)
        name = name or self.name or chat.likely_name
        path = self.output or default_suite_file(self.project, chat.bot)
        if not is_person:
            self._append(chat, chat.draft(name), path)
            return True
        ticked = self._choose(chat)
        while (
            ticked is not None
            and (name := _ask_for("Name", name))
            and (file := _ask_for("Suite file", str(path)))
        ):
            path = Path(file).expanduser() if file.startswith("~/") else Path(file)
            try:
                self._append(chat, chat.draft(name, ticked), path)
                return True
            except AuthoringError as error:
                tell(f"{error}\nTry again, or press Ctrl-D to give up.", "red")
        return False

    def _append(self, chat: Chat, draft: Draft, path: Path) -> None:
        draft.side_effects = self.side_effects
        try:
            added = append_cases(path, [draft], self.project, chat.bot)
        except ReadOnlyError as error:
            typer.echo(case_yaml(draft), nl=False)
            raise AuthoringError(f"{error}; copy the case above, or save it elsewhere") from None
        turns = count(len(draft.turns), "turn")
        tell(f"Saved `{draft.name}`, with {turns}, at {path}:{added.line}.", "green")
        if not any(turn.has_conditions for turn in draft.turns):
            tell("It has no condition yet, so it will pass whatever the bot answers.", "yellow")
        authoring.point_out(added, path, self.project)

    def _choose(self, chat: Chat) -> set[str] | None:
        toggled: set[str] = set()
        while True:
            listed = _list(chat, toggled)
            answer = ask("Numbers to tick or untick, `check` to replay, or Enter to go on: ")
            if answer is None:
                return None
            if not answer:
                return {each.id for each in listed if each.ticked != (each.id in toggled)}
            ids = {str(n): each.id for n, each in enumerate(listed, 1)}
            numbers = re.findall(r"[^\s,]+", answer)
            if answer.lstrip("/") == "check":
                self.check(chat, ask_first=True)
            elif all(number in ids for number in numbers):
                toggled ^= {ids[number] for number in numbers}
            else:
                tell(f"Type numbers from the list, such as: 1 {len(listed)}", "red")


def ask(prompt: str) -> str | None:
    """A line, or None at the end of the input."""
    try:
        line = input(prompt)
        line.encode()
    except EOFError:
        typer.echo(nl=bool(prompt))
        return None
    except UnicodeError:
        raise AuthoringError("the input is not UTF-8") from None
    return line.removeprefix("\ufeff").strip()


def confirm(question: str, default: bool) -> bool:
    answer = ask(f"{question} [{'Y/n' if default else 'y/N'}] ")
    return default if answer == "" else (answer or "").lower().startswith("y")


def _ask_for(what: str, default: str) -> str:
    """Empty at the end of the input."""
    answer = ask(f"{what} [{default}]: ")
    return "" if answer is None else answer or default


def _list(chat: Chat, toggled: set[str]) -> list[Suggestion]:
    listed: list[Suggestion] = []
    tell("")
    for exchange, suggestions in zip(chat.exchanges, chat.suggestions(), strict=True):
        tell(f"  user: {one_line(exchange.user, 70)}")
        for each in suggestions:
            listed.append(each)
            is_ticked = each.ticked != (each.id in toggled)
            mark, colour = ("x", "green") if is_ticked else (" ", None)
            tell(f"  {len(listed):4} [{mark}] {one_line(each.text, 300)}", colour)
    return listed
