"""`botcanary init`."""

import os
import re
import shlex
import sys
import textwrap
from contextlib import suppress
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer

from monitor.authoring.draft import AuthoringError
from monitor.authoring.starters import entries, proposal
from monitor.authoring.starters.curl import MAX_LENGTH, Curl, UnfinishedError, parse_curl
from monitor.authoring.starters.entries import Entry
from monitor.authoring.starters.probe import probe
from monitor.cli import common
from monitor.config.secrets import scrub
from monitor.records.outcomes import PlayError
from monitor.records.text import one_line, printable

_CURL = "curl"
_GUESSED_REQUEST = (
    "The request is a guess. Make `headers` and `body` fit your bot, or delete both files and "
    "start from a real request with `botcanary init --from-curl`."
)
_COPIED_REQUEST = "Check `url`, `headers` and `body`; a token from the browser may have expired."


def init(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="KIND",
            help=f"One of: {', '.join(entries.kinds())}. Or the bot's URL. "
            "With --from-curl: the command, or a file.",
        ),
    ] = None,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
    kind: Annotated[str | None, typer.Option("--type", help="The same as KIND.")] = None,
    url: Annotated[str | None, typer.Option(help="The bot's URL.")] = None,
    name: Annotated[str, typer.Option(help="The bot's name in metrics and alerts.")] = "my-bot",
    from_curl: Annotated[
        bool, typer.Option("--from-curl", help="Start from a request copied as a curl command.")
    ] = False,
    message: Annotated[
        str | None, typer.Option(help="The user's message in the copied request.")
    ] = None,
    offline: Annotated[bool, typer.Option("--offline", help="Send the bot nothing.")] = False,
) -> None:
    """Write a monitor.yaml and a first suite for your bot. No file is overwritten.

    A plain HTTP bot is sent one message, to see where its reply is.
    """
    if os.path.lexists(config):
        common.stop(f"{config} exists already and is left as it is; name another file with -c")
    try:
        name = entries.checked_name(name)
        if not (source or kind or url or from_curl) and _is_terminal():
            kind, url = _ask()
        if from_curl or _CURL in (source, kind):
            if url or kind not in (None, "http", _CURL):
                raise AuthoringError("--from-curl takes the URL and the type from the command")
            curl = _curl(source if from_curl else None)
            entry = _tried(proposal.from_curl(curl, message), offline=offline)
        else:
            entry = _entry(source, kind, url, offline=offline)
    except AuthoringError as error:
        common.stop(str(error))
    suite = config.parent / "suites" / "first.yaml"
    if os.path.lexists(suite):
        _say(f"Kept {suite}")
    else:
        _create(suite, entries.suite_yaml(entry))
    _create(config, entries.config_yaml(name, entry))
    _tell_next_steps(entry, config)


def _is_terminal() -> bool:
    return sys.stdin.isatty()


def _ask() -> tuple[str, str | None]:
    kinds = {_CURL: "Paste a request from the browser's network tab."} | entries.kinds()
    for kind, purpose in kinds.items():
        typer.echo(f"  {kind:<16}{purpose}")
    while (kind := typer.prompt("Which kind of bot?", "http").strip().lower()) not in kinds:
        typer.echo("Please type one of the names above.")
    usual = kind != _CURL and entries.usual_url(kind)
    return kind, typer.prompt("Its URL", usual).strip() if usual else None


def _entry(source: str | None, kind: str | None, url: str | None, *, offline: bool) -> Entry:
    if source and re.search("[:/.]", source) and not url:
        source, url = None, source
    if source and kind and source.lower() != kind.lower():
        raise AuthoringError(f"`{source}` and --type {kind} are two kinds of bot; name one")
    by_url = "websocket" if url and url.lower().startswith("ws") else "http"
    kind = entries.known_kind(source or kind or by_url)
    if kind == "http" and url and not offline:
        return _tried(proposal.from_url(url), offline=False, hint=_GUESSED_REQUEST)
    entry = entries.ready_entry(kind, url)
    if kind in ("http", "websocket"):
        entry.notes.append("Make `url`, `body` and `reply` fit your bot.")
    elif not url and (usual := entries.usual_url(kind)):
        entry.notes.append(f"Change the URL if your bot is not at {usual}.")
    return entry


def _curl(source: str | None) -> Curl:
    if source and source != "-" and len(source.split()) > 1 and not os.path.exists(source):  # noqa: PTH110
        return parse_curl(source)
    if source in (None, "-") and _is_terminal():
        return _pasted()
    try:
        with Path(source).open("rb") if source and source != "-" else sys.stdin.buffer as file:
            return parse_curl(TextIOWrapper(file, "utf-8-sig").read(MAX_LENGTH + 1))
    except OSError as error:
        raise AuthoringError(f"{source}: cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise AuthoringError(f"{source or 'the input'}: save it as UTF-8") from None


def _pasted() -> Curl:
    with suppress(ImportError):
        import readline  # noqa: F401  # without it, a terminal cuts a line at 4,096 characters

    typer.echo('Send the bot a message in the browser, choose "Copy as cURL" for that request in')
    typer.echo("the network tab, paste it here and press Enter:")
    command = ""
    while True:
        command += input() + "\n"
        if command.strip():
            with suppress(UnfinishedError):
                return parse_curl(command)


def _tried(proposed: proposal.Proposal, *, offline: bool, hint: str = _COPIED_REQUEST) -> Entry:
    guessed = "`reply` is a guess: point `text` at the reply in your bot's response."
    if offline:
        proposed.notes.append(guessed)
        return proposed.entry()
    _say(f"Sending: {one_line(proposed.message)}")
    try:
        reply = common.run_async(probe(proposed))
    except PlayError as error:
        _say(f"That did not work: {error.detail}")
        if error.quote:
            _say(f"It answered: {one_line(scrub(error.quote))}")
        proposed.notes += [hint, guessed]
    else:
        _say(f"The bot said: {one_line(scrub(reply.text))}")
        _say(f"Found in its response: {', '.join(proposed.settings['reply'])}")
    return proposed.entry()


def _create(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        common.stop(f"{path}: cannot be written: {error.strerror}")
    _say(f"Wrote {path}")


def _tell_next_steps(entry: Entry, config: Path) -> None:
    option = "" if config == common.DEFAULT_CONFIG else f" -c {shlex.quote(str(config))}"
    steps = [
        (f"export {variable}=...", entry.origins.get(variable, ""))
        for variable in entry.variables
        if variable in entry.origins or not os.environ.get(variable)
    ]
    steps += [
        (f"botcanary run{option}", "play the first case"),
        (f"botcanary chat{option}", "talk to the bot, and save more cases"),
        (f"botcanary serve{option}", "play them on schedule"),
    ]
    width = max(len(command) for command, _ in steps)
    _say("\nNext:")
    for note in entry.notes:
        _say(textwrap.indent(textwrap.fill(note, 78), "  "))
    for command, why in steps:
        _say(f"  {command:<{width}}  # {why}".removesuffix("# "))


def _say(line: str) -> None:
    typer.echo(printable(scrub(line)).rstrip())
