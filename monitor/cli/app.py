"""The `botcanary` command. It imports only the command that is called."""

import atexit
import gc
import os
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from monitor.daemon import logs
from monitor.daemon.memory import kept_to_the_end

# name: ("module:function" under monitor.cli, what --help says)
COMMANDS = {
    "demo": ("demo:demo", "Watch a built-in bot drift, page and recover."),
    "init": ("init:init", "Write a monitor.yaml and a first suite for your bot."),
    "validate": ("validate:validate", "Check every file; send nothing."),
    "run": ("run:run", "Play suites once; keep no state and send no alert."),
    "serve": ("serve:serve", "Play suites on their schedules, export metrics and alert."),
    "chat": ("chat:chat", "Talk to a bot, and save the conversation as a case."),
    "import": ("importing:import_files", "Turn saved conversations and other tests into cases."),
    "status": ("status:status", "Show what is open and how things stand."),
    "show": ("show:show", "Show a stored conversation or an incident."),
    "replay": ("show:replay", "Send a stored conversation's inputs again."),
    "silence": ("controls:silence", "Mute alerts for a while."),
    "pause": ("controls:pause", "Stop the test traffic for a while."),
    "resume": ("controls:resume", "End pauses and silences."),
    "accept": ("controls:accept", "Take the present pass rate of some cases as normal."),
    "mark": ("controls:mark", "Note a release, shown as a change event."),
    "calibrate": ("calibrate:calibrate", "Play a suite many times to learn its baseline."),
    "test-alert": ("test_alert:test_alert", "Send a test alert to every receiver."),
    "check-judge": ("check_judge:check_judge", "Try the judge on your labelled examples."),
    "schema": ("schema:schema", "Print the JSON Schema of monitor.yaml or of a suite."),
}

_PLAIN: dict[str, Any] = {
    "add_completion": False,
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"]},
}


class _LazyCommands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, (_, summary) in COMMANDS.items():
            self.commands[name] = TyperCommand(name, short_help=summary)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in COMMANDS:
            module, _, function = COMMANDS[args[0]][0].partition(":")
            single = typer.Typer(**_PLAIN)
            with kept_to_the_end():
                single.command(args[0])(getattr(import_module(f"monitor.cli.{module}"), function))
                self.commands[args[0]] = typer.main.get_command(single)
        return super().resolve_command(ctx, args)


app = typer.Typer(cls=_LazyCommands, no_args_is_help=True, **_PLAIN)


@app.callback(invoke_without_command=True)
def _root(version: Annotated[bool, typer.Option("--version", help="Show it.")] = False) -> None:
    """Holds test conversations with a chatbot, and pages when it has really got worse."""
    if version:
        from importlib.metadata import version as version_of

        print(f"botcanary {version_of('botcanary')}")
        raise typer.Exit


def main() -> None:
    # httpx imports its own command line, and with it rich and pygments, unless that fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # pydantic would search every installed package for plug-ins, and show them our secrets.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Plays make many objects and few cycles, and at the exit no garbage is worth looking for.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout = TextIOWrapper(
            # Under PYTHONUNBUFFERED, the rest of a write that a signal interrupts would be lost.
            os.fdopen(sys.stdout.fileno(), "wb", closefd=False),
            sys.stdout.encoding,
            errors="backslashreplace",  # a bot may say what the terminal cannot encode
            line_buffering=True,
        )
    logs.configure("warning")  # an exception's text may hold a secret
    app(prog_name="botcanary")
