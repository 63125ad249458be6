"""`botcanary chat`."""

import asyncio
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Annotated, Any, TypeVar

import typer
import uvloop

from monitor.authoring.chat import REPLAYS, Chat
from monitor.authoring.draft import AuthoringError
from monitor.authoring.target import choose_bot, open_project, with_all_redaction
from monitor.cli import authoring, common
from monitor.cli.authoring import tell
from monitor.cli.chat_saving import Saving, Wait, ask, confirm
from monitor.cli.transcript import reply_lines
from monitor.config.secrets import scrub
from monitor.records.outcomes import PlayError
from monitor.records.plays import Reply
from monitor.records.text import one_line

T = TypeVar("T")

_HELP = """\
  /press TITLE   press a button of the last reply
  /save [NAME]   choose conditions, and save the conversation as a case
  /check         hold the conversation again a few times, and drop what varies
  /new           start a new conversation
  /quit          leave; so does Ctrl-D
  //text         send a message that starts with /"""


def chat(
    config: common.ConfigOption = common.DEFAULT_CONFIG,
    bot: authoring.BotOption = None,
    output: authoring.OutputOption = None,
    name: authoring.NameOption = None,
    var: authoring.VarOption = None,
    side_effects: authoring.SideEffectsOption = False,
    check: Annotated[
        bool,
        typer.Option(
            "--check", help=f"Before saving, replay it {REPLAYS} times; drop what varies."
        ),
    ] = False,
) -> None:
    """Talk to a bot, and save the conversation as a case.

    With piped input, each line is a message or a command, nothing is asked, and -o or --name
    saves the case at the end. It exits 1 if the bot did not answer, and saves nothing then.
    """
    with authoring.stopping_on_bad_input():
        project = with_all_redaction(open_project(config))
        bot = choose_bot(project, bot, output)
        variables = authoring.read_variables(var)
        with _background_loop() as wait:
            runner = project.runner()
            saving = Saving(wait, project, output, name, side_effects, always_check=check)
            try:
                _Terminal(wait, lambda: Chat(project, runner, bot, variables), saving).talk()
            except PlayError as error:
                common.stop(_failure(error), common.EXIT_FAILED)
            finally:
                wait(runner.aclose())


class _Terminal:
    def __init__(self, wait: Wait, new_chat: Callable[[], Chat], saving: Saving) -> None:
        self._wait = wait
        self._new_chat = new_chat
        self._saving = saving
        self._is_person = sys.stdin.isatty()
        self._chat = new_chat()
        self._saved_turns = 0

    def talk(self) -> None:
        if self._is_person:
            with suppress(ImportError):
                import_module("readline")  # which gives `input` editing and history
            tell(f"You are talking to `{self._chat.bot}`; what it does is real.\n{_HELP}\n")
        try:
            self._show(self._wait(self._chat.start()))
            while (line := ask("you> " * self._is_person)) not in (None, "/quit", "/exit"):
                with self._going_on():
                    self._follow(line or "")
            while not self._may_end():
                pass
        finally:
            self._wait(self._chat.close())

    @contextmanager
    def _going_on(self) -> Iterator[None]:
        """A person can try again. A script stops, as its case would lack a turn."""
        try:
            yield
        except (AuthoringError, PlayError) as error:
            if not self._is_person:
                raise
            if isinstance(error, PlayError):
                tell(f"{_failure(error)}\nThis turn is not kept. /new starts afresh.", "red")
            else:
                tell(str(error), "red")

    def _follow(self, line: str) -> None:
        command, _, rest = line.partition(" ")
        if line and not self._is_person:
            typer.echo(f"you> {one_line(scrub(line), 4000)}")
        match command:
            case "":
                pass
            case "/press":
                self._show(self._wait(self._chat.press(rest)))
            case "/save":
                self._save(rest.strip())
            case "/check":
                self._saving.check(self._chat, ask_first=self._is_person)
            case "/new":
                if self._may_end():
                    self._wait(self._chat.close())
                    self._chat, self._saved_turns = self._new_chat(), 0
                    tell("A new conversation.")
                    self._show(self._wait(self._chat.start()))
            case "/help":
                tell(_HELP)
            case _ if line.startswith("/") and not line.startswith("//"):
                raise AuthoringError(
                    f"`{command}` is no command (see /help); to send it, type /{line}"
                )
            case _:
                self._show(self._wait(self._chat.say(line.removeprefix("/"))))

    def _save(self, name: str = "") -> None:
        if self._saving.save(self._chat, name, is_person=self._is_person):
            self._saved_turns = len(self._chat.exchanges)

    def _may_end(self) -> bool:
        """Sees to it that a conversation is not lost by accident."""
        if self._is_saved:
            return True
        if not (confirm("Save it as a case?", True) if self._is_person else self._saving.is_wanted):
            return True
        with self._going_on():
            self._save()
        return self._is_saved

    @property
    def _is_saved(self) -> bool:
        return len(self._chat.exchanges) == self._saved_turns

    def _show(self, reply: Reply | None) -> None:
        if reply:
            typer.echo("\n".join(reply_lines(reply, state=True)))


def _failure(error: PlayError) -> str:
    return f"{error.detail} ({error.reason})" + f": {one_line(error.quote)}" * bool(error.quote)


@contextmanager
def _background_loop() -> Iterator[Wait]:
    """It keeps running while the user thinks, as open connections have to be looked after."""
    loop = uvloop.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def wait(work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C

    try:
        yield wait
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
